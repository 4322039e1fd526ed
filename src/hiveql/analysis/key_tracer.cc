#include "hiveql/analysis/key_tracer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "catalog/iceberg_table.h"
#include "hiveql/analysis/pruning.h"

namespace forage::hiveql {
namespace {

// Views that use each other twice would double the steps at each level.
constexpr int kTracedStepsMax = 2000;

// A server's table may change between two readings. Listed files do not.
bool HasLastingRows(const Table& table) { return IsNativeTable(table) || IsIceberg(table); }

// Others may depend on the order of the rows.
bool IsExactAggregate(const Typed& aggregate) {
  return aggregate.sql.starts_with("(min(") || aggregate.sql.starts_with("(max(") ||
         aggregate.sql.starts_with("(count(");
}

class KeyTracer {
 public:
  KeyTracer(const WrittenPlans& written, const std::vector<HiveType>& types, KeyQuery& query)
      : written_(written), types_(types), query_(query) {}

  // `visible` counts the subqueries that `sql` may read.
  bool Trace(const Plan* plan, std::string sql, std::size_t visible) {
    const std::vector<ColumnId> columns = MentionedColumns(sql);
    if (++steps_ > kTracedStepsMax || sql.size() > kKeySqlBytesMax) return false;
    if (columns.empty()) return AddConstant(std::move(sql));
    if (plan == nullptr || !UsesOnly(sql, plan->columns)) return TraceSubquery(sql, visible);
    if (!AreExact(columns)) return false;
    return std::visit([&](const auto& step) { return TraceStep(step, *plan, sql, visible); },
                      plan->step);
  }

 private:
  // Of two floating-point values that are equal, as 0.0 and -0.0 are, a query may give either.
  bool AreExact(const auto& columns) const {
    return std::ranges::none_of(columns, [&](ColumnId column) {
      return types_[column].IsFloating() || types_[column].IsNested();
    });
  }

  bool AddConstant(std::string sql) {
    query_.parts.push_back({.value = std::move(sql), .from = "(SELECT 1)"});
    return true;
  }

  // For a step that may put NULLs in place of a row.
  bool AddOfNulls(const std::string& sql) {
    return AsColumn(sql) || AddConstant(OfNulls(sql, types_));
  }

  bool AddOrigin(const Plan& plan, const std::string& sql) {
    const auto found = written_.origins.find(&plan);
    if (found == written_.origins.end()) return false;
    const auto& [from, columns, predicate] = found->second;
    if (!UsesOnly(sql, columns)) return false;
    query_.parts.push_back({sql, from, OnlyOver(predicate, columns)});
    return true;
  }

  // Finds the subquery that has the column. If it is a value in `sql`, its column takes its place.
  std::optional<std::size_t> TakeSubquery(std::string& sql, ColumnId column,
                                          std::size_t visible) const {
    for (std::size_t index = 0; index < visible; ++index) {
      const auto& [plan, scalar_sql, scalar_column] = written_.subqueries[index];
      if (!plan->columns.contains(column)) continue;
      if (scalar_sql.empty()) return index;
      const std::size_t at = sql.find(scalar_sql);
      if (at == std::string::npos) break;
      sql.replace(at, scalar_sql.size(), ColumnSql(scalar_column));
      return index;
    }
    return std::nullopt;
  }

  bool TraceSubquery(std::string sql, std::size_t visible) {
    const auto index = TakeSubquery(sql, MentionedColumns(sql).front(), visible);
    if (!index) return false;
    const WrittenPlans::Subquery& subquery = written_.subqueries[*index];
    query_.is_scalar |= !subquery.scalar_sql.empty();
    return UsesOnly(sql, subquery.plan->columns) && AddOfNulls(sql) &&
           Trace(subquery.plan, sql, *index);
  }

  bool TraceStep(const ScanStep& scan, const Plan& plan, const std::string& sql,
                 std::size_t /*visible*/) {
    return HasLastingRows(scan.table) && AddOrigin(plan, sql);
  }

  bool TraceStep(const ValuesStep& /*values*/, const Plan& plan, const std::string& sql,
                 std::size_t visible) {
    return IsRepeatable(plan, visible) && AddOrigin(plan, sql);
  }

  bool TraceStep(const SelectStep& select, const Plan& plan, const std::string& sql,
                 std::size_t visible) {
    using enum SelectStep::Role;
    const Plan& input = plan.inputs.front();
    const bool is_defined_here = !UsesOnly(sql, input.columns);
    if ((select.limit || (select.role == kGroup && is_defined_here)) && IsRepeatable(plan, visible))
      return AddOrigin(plan, sql);
    if (is_defined_here && select.role != kRow) return false;
    // Grouping sets make each of their keys NULL apart from the others.
    if (select.role == kGroup && select.separating_columns.empty() &&
        (MentionedColumns(sql).size() > 1 || !AddOfNulls(sql))) {
      return false;
    }
    const auto below = BelowSelect(select, sql);
    return below && Trace(&input, *below, visible);
  }

  bool TraceStep(const JoinStep& join, const Plan& plan, const std::string& sql,
                 std::size_t visible) {
    for (const Plan& input : plan.inputs) {
      if (UsesOnly(sql, input.columns))
        return (join.kind == JoinKind::kInner || AddOfNulls(sql)) && Trace(&input, sql, visible);
    }
    return false;
  }

  bool TraceStep(const SetStep& set, const Plan& plan, const std::string& sql,
                 std::size_t visible) {
    const bool is_union = set.set_operator.kind == SetOperator::Kind::kUnion;
    for (std::size_t input = 0; input < (is_union ? plan.inputs.size() : 1); ++input) {
      const auto below = ReplaceColumns(sql, [&](ColumnId column) {
        const auto position = std::ranges::find(set.columns, column) - set.columns.begin();
        return ColumnSql(set.input_columns[input].at(position));
      });
      if (!Trace(&plan.inputs[input], *below, visible)) return false;
    }
    return true;
  }

  bool TraceStep(const SharedStep& use, const Plan& /*plan*/, const std::string& sql,
                 std::size_t visible) {
    const auto source = [&](ColumnId column) { return ColumnSql(use.sources.at(column)); };
    return Trace(written_.shared[use.index], *ReplaceColumns(sql, source), visible);
  }

  static bool TraceStep(const NamedStep& /*named*/, const Plan& /*plan*/,
                        const std::string& /*sql*/, std::size_t /*visible*/) {
    return false;
  }

  // Whether the plan gives the same rows each time, and reads no column of an outer query.
  bool IsRepeatable(const Plan& plan, std::size_t visible) {
    if (++steps_ > kTracedStepsMax) return false;
    const auto of_step = [&](const auto& step) { return IsRepeatableStep(step, plan, visible); };
    return std::visit(of_step, plan.step) &&
           std::ranges::all_of(plan.inputs,
                               [&](const Plan& input) { return IsRepeatable(input, visible); });
  }

  // For deterministic SQL of the plan's top step.
  bool ReadsRepeatably(std::string sql, const Plan& plan, std::size_t visible) {
    ColumnSet known;
    const auto is_known = [&](ColumnId column) {
      return known.contains(column) || std::ranges::any_of(plan.inputs, [&](const Plan& input) {
               return input.columns.contains(column);
             });
    };
    while (true) {
      const std::vector<ColumnId> columns = MentionedColumns(sql);
      const auto other = std::ranges::find_if_not(columns, is_known);
      if (other == columns.end()) return true;
      const auto index = TakeSubquery(sql, *other, visible);
      if (!index) return false;
      const WrittenPlans::Subquery& subquery = written_.subqueries[*index];
      if (subquery.scalar_sql.empty() || !IsRepeatable(*subquery.plan, *index)) return false;
      known.insert(subquery.scalar_column);
    }
  }

  bool IsRepeatableCondition(const BoundCondition& test, const Plan& plan, std::size_t visible) {
    return test.sql.empty() || (test.is_deterministic && ReadsRepeatably(test.sql, plan, visible));
  }

  bool IsRepeatableStep(const SelectStep& select, const Plan& plan, std::size_t visible) {
    using enum SelectStep::Role;
    if (select.role == kWindow || (select.role == kGroup && !AreExact(plan.columns))) return false;
    for (const auto& [column, value] : select.definitions) {
      if (!value.deterministic || (select.role == kGroup && !IsExactAggregate(value)) ||
          !ReadsRepeatably(value.sql, plan, visible)) {
        return false;
      }
    }
    if (select.limit) {
      // Rows that tie must be alike in every column that is used.
      const auto origin = written_.origins.find(&plan);
      ColumnSet keys;
      for (const SortColumn& key : select.order) keys.insert(key.column);
      if (origin == written_.origins.end() || !AreExact(keys) ||
          !std::ranges::includes(keys, origin->second.columns)) {
        return false;
      }
    }
    return IsRepeatableCondition(select.where, plan, visible);
  }

  bool IsRepeatableStep(const JoinStep& join, const Plan& plan, std::size_t visible) {
    return IsRepeatableCondition(join.on, plan, visible);
  }
  bool IsRepeatableStep(const SetStep& set, const Plan& /*plan*/, std::size_t /*visible*/) const {
    return AreExact(set.columns);
  }
  bool IsRepeatableStep(const SharedStep& use, const Plan& /*plan*/, std::size_t visible) {
    return IsRepeatable(*written_.shared[use.index], visible);
  }
  static bool IsRepeatableStep(const ScanStep& scan, const Plan& /*plan*/,
                               std::size_t /*visible*/) {
    return HasLastingRows(scan.table);
  }
  static bool IsRepeatableStep(const ValuesStep& values, const Plan& /*plan*/,
                               std::size_t /*visible*/) {
    return values.is_constant;
  }
  static bool IsRepeatableStep(const NamedStep& /*named*/, const Plan& /*plan*/,
                               std::size_t /*visible*/) {
    return false;
  }

  const WrittenPlans& written_;
  const std::vector<HiveType>& types_;
  KeyQuery& query_;
  int steps_ = 0;
};

}  // namespace

bool TraceKeys(const WrittenPlans& written, const std::vector<HiveType>& types,
               const KeySource& source, KeyQuery& query) {
  return KeyTracer(written, types, query).Trace(source.plan, source.sql, source.subquery_count);
}

}  // namespace forage::hiveql
