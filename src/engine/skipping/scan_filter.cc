#include "engine/skipping/scan_filter.h"

#include <algorithm>
#include <map>

#include "engine/skipping/passing_values.h"

namespace forage::engine {
namespace {

using hiveql::Predicate;

// The type whose points are those of ColumnBounds. Nothing if files have no bounds for it.
std::optional<iceberg::Type> BoundsTypeOf(const HiveType& type) {
  using enum iceberg::Kind;
  if (type.IsInteger()) return iceberg::Type{kLong};
  if (type.IsFloating()) return iceberg::Type{kDouble};
  if (type.kind == TypeKind::kDecimal) return iceberg::Type{kDecimal, type.precision, type.scale};
  if (type.kind == TypeKind::kDate) return iceberg::Type{kDate};
  if (type.kind == TypeKind::kTimestamp) return iceberg::Type{kTimestampNs};
  if (type.kind == TypeKind::kString) return iceberg::Type{kString};
  return std::nullopt;
}

// Adds the comparisons that can help, and returns whether there are any.
bool ListComparisons(const Predicate& predicate, const Schema& columns,
                     std::vector<BoundsComparison>& listed) {
  // Computing a longer list would cost more than it is likely to save.
  constexpr std::size_t kValuesMax = 1000;
  const std::size_t start = listed.size();
  if (const auto& comparison = predicate.comparison;
      predicate.kind == Predicate::Kind::kTest && comparison) {
    const auto type = BoundsTypeOf(columns.at(comparison->column).type);
    if (type && comparison->values.size() <= kValuesMax) listed.push_back({&*comparison, *type});
  }
  for (const Predicate& part : predicate.parts) {
    if (ListComparisons(part, columns, listed) || predicate.kind == Predicate::Kind::kAll) continue;
    listed.resize(start);
    break;
  }
  return listed.size() > start;
}

using PassingByComparison = std::map<const hiveql::Comparison*, PassingValues>;

BoundsFilter FilterOf(const Predicate& predicate, const PassingByComparison& passing) {
  using enum hiveql::Comparison::Kind;
  BoundsFilter filter;
  if (predicate.kind == Predicate::Kind::kAny) filter.kind = BoundsFilter::Kind::kAny;
  for (const Predicate& part : predicate.parts) filter.parts.push_back(FilterOf(part, passing));
  const auto found = predicate.comparison ? passing.find(&*predicate.comparison) : passing.end();
  if (found == passing.end()) return filter;
  const auto& [comparison, values] = *found;
  return {.kind = BoundsFilter::Kind::kTest,
          .column = comparison->column,
          .values = values.possible,
          .includes_null = values.includes_null,
          .orders_text = comparison->type.IsText() &&
                         (comparison->kind == kLess || comparison->kind == kLessOrEqual)};
}

}  // namespace

std::optional<BoundsFilter> BoundsFilterOf(const Settings& settings,
                                           const hiveql::QueryScan& scan) {
  std::vector<BoundsComparison> comparisons;
  if (!ListComparisons(scan.row_predicate, scan.table.columns, comparisons)) return std::nullopt;
  auto answers = PassingValuesOf(settings, comparisons, scan.now_millis);
  PassingByComparison passing;
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    if (auto& values = answers[i]) passing.emplace(comparisons[i].comparison, *std::move(values));
  }
  return FilterOf(scan.row_predicate, passing);
}

}  // namespace forage::engine
