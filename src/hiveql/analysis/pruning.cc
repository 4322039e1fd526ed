#include "hiveql/analysis/pruning.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "catalog/storage_handler.h"
#include "formats/format_table.h"
#include "hiveql/analysis/comparisons.h"
#include "hiveql/analysis/runtime_pruning.h"
#include "hiveql/analysis/translator.h"

namespace forage::hiveql {
namespace {

std::span<const Predicate> Conjuncts(const Predicate& predicate) {
  return predicate.kind == Predicate::Kind::kAll ? std::span(predicate.parts)
                                                 : std::span(&predicate, 1);
}

// The column of a test that is never true where that column is NULL.
std::optional<ColumnId> NullRejectedColumn(const Predicate& test) {
  const auto& comparison = test.comparison;
  if (!comparison || (comparison->kind == Comparison::Kind::kIsNull && !comparison->is_negated))
    return std::nullopt;
  return AsColumn(comparison->operand);
}

// An outer join is an inner one where no row that it fills with NULLs matters.
JoinKind EffectiveKind(const Plan& join, const Predicate& above) {
  using enum JoinKind;
  const JoinKind kind = std::get<JoinStep>(join.step).kind;
  if (kind != kLeft && kind != kRight && kind != kFull) return kind;
  const auto may_be_nulls = [&](const Plan& side) {
    return std::ranges::none_of(Conjuncts(above), [&](const Predicate& test) {
      const auto column = NullRejectedColumn(test);
      return column && side.columns.contains(*column);
    });
  };
  const bool keeps_left = kind != kRight && may_be_nulls(join.inputs[1]);
  const bool keeps_right = kind != kLeft && may_be_nulls(join.inputs[0]);
  if (keeps_left) return keeps_right ? kFull : kLeft;
  return keeps_right ? kRight : kInner;
}

// Dropping a row from the optional side of an outer join puts NULLs in its place, so a test may
// drop it only if those NULLs fail the test too.
Predicate OrTrueOfNulls(const Predicate& predicate, const std::vector<HiveType>& types) {
  return predicate.WithTests([&](const Predicate& test) {
    if (NullRejectedColumn(test)) return test;
    return Predicate::Any({test, Predicate::Test(OfNulls(test.sql, types))});
  });
}

// Restates tests of the other side's columns for the columns of `side` that `equalities` ties to
// them: a.dt = b.dt AND a.dt = '1' gives b.dt = '1'.
Predicate AcrossEqualities(const Predicate& predicate, const Predicate& equalities,
                           const ColumnSet& side) {
  std::map<ColumnId, ColumnId> twins;
  for (const Predicate& part : Conjuncts(equalities)) {
    if (!part.equated) continue;
    const auto [first, second] = *part.equated;
    if (side.contains(first) && !side.contains(second)) twins[second] = first;
    if (side.contains(second) && !side.contains(first)) twins[first] = second;
  }
  if (twins.empty()) return {};
  return predicate.WithColumns([&](ColumnId column) {
    const auto twin = twins.find(column);
    return twin == twins.end() ? std::nullopt : std::optional(ColumnSql(twin->second));
  });
}

// The tests of `count` columns of the scan, from `first` on, under their positional names.
Predicate ByPosition(const ScanStep& scan, const Predicate& above, std::size_t first,
                     std::size_t count) {
  const std::span columns = std::span(scan.columns).subspan(first, count);
  return above.WithColumns([&](ColumnId column) {
    const auto found = std::ranges::find(columns, column);
    return found == columns.end()
               ? std::nullopt
               : std::optional(PositionalName(first + (found - columns.begin())));
  });
}

ColumnReplacer DefinitionsOf(const SelectStep& select) {
  return [&select](ColumnId column) -> std::optional<std::string> {
    const auto definition = select.definitions.find(column);
    if (definition == select.definitions.end()) return ColumnSql(column);
    if (select.role != SelectStep::Role::kRow || !definition->second.deterministic)
      return std::nullopt;
    return definition->second.sql;
  };
}

}  // namespace

Predicate OnlyOver(const Predicate& predicate, const ColumnSet& columns) {
  return predicate.WithColumns([&](ColumnId column) {
    return columns.contains(column) ? std::optional(ColumnSql(column)) : std::nullopt;
  });
}

std::string OfNulls(const std::string& sql, const std::vector<HiveType>& types) {
  return ReplaceColumns(sql, [&](ColumnId column) { return NullLiteral(types[column]).sql; })
      .value();
}

std::optional<std::string> BelowSelect(const SelectStep& select, const std::string& sql) {
  return ReplaceColumns(sql, DefinitionsOf(select));
}

Predicate PushThroughSelect(const SelectStep& select, const Predicate& where,
                            const Predicate& above) {
  using enum SelectStep::Role;
  Predicate below;
  if (select.limit) {
    // Dropping rows would let others in.
  } else if (select.role == kGroup || select.role == kWindow) {
    below = OnlyOver(above, select.separating_columns);
  } else {
    below = above.WithColumns(DefinitionsOf(select));
  }
  return Predicate::All({below, where});
}

Predicate PushThroughJoin(const Plan& join, const Predicate& on, std::size_t input,
                          const Predicate& above, const std::vector<HiveType>& types) {
  const JoinKind kind = EffectiveKind(join, above);
  const ColumnSet& side = join.inputs[input].columns;
  const Predicate both = Predicate::All({above, on});
  if (kind == JoinKind::kInner || kind == JoinKind::kLeftSemi) {
    return Predicate::All({OnlyOver(both, side), AcrossEqualities(both, both, side)});
  }
  if (kind == JoinKind::kFull) return OrTrueOfNulls(OnlyOver(above, side), types);

  const bool keeps_unmatched_rows = input == (kind == JoinKind::kRight ? 1 : 0);
  if (keeps_unmatched_rows) return OnlyOver(above, side);
  return Predicate::All({OnlyOver(on, side), OrTrueOfNulls(OnlyOver(above, side), types),
                         AcrossEqualities(both, on, side)});
}

Predicate PushIntoShared(std::vector<Predicate> uses) {
  // It can double at each view that uses another twice.
  constexpr std::size_t kMergedBytesMax = 1 << 15;
  if (uses.size() == 1) return std::move(uses.front());
  Predicate any = Predicate::Any(std::move(uses));
  if (any.ToSql().size() > kMergedBytesMax) any = WithoutKeyTests(any);
  if (any.ToSql().size() > kMergedBytesMax) return {};
  return any;
}

Predicate PartitionPredicate(const ScanStep& scan, const Predicate& above) {
  if (scan.table.partition_columns.empty()) return {};
  const std::size_t first = scan.table.columns.size();
  return ByPosition(scan, above, first, scan.table.partition_columns.size());
}

Predicate RowPredicate(const ScanStep& scan, const Predicate& above) {
  // Of the readers of Hive's folders, only ORC's skips rows by their statistics.
  const FormatSpec* format = FindFormatOfSerde(scan.table.format.serde);
  if (IsNativeTable(scan.table) && (format == nullptr || format->format != FileFormat::kOrc)) {
    return {};
  }
  return OverScanColumns(above, std::span(scan.columns).first(scan.table.columns.size()),
                         scan.table.columns);
}

}  // namespace forage::hiveql
