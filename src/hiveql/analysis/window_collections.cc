#include "hiveql/analysis/window_collections.h"

#include <fmt/format.h>

#include <utility>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/rule.h"

namespace forage::hiveql {
namespace {

Typed OverFrames(const WindowCollection& collection, std::string_view kernel,
                 std::vector<Typed> parameters, HiveType type) {
  return RuleCall{.aggregate = collection.options}.Finished(kernel, collection.value,
                                                            std::move(parameters), std::move(type));
}

Typed DirectionLiteral(const WindowCollection& collection) {
  return NumberLiteral(std::to_string(collection.direction));
}

Typed SizeOverFrames(const WindowCollection& collection) {
  const HiveType& type = collection.value.type;
  // DuckDB counts a whole partition's values without a sort, but tells some equal values apart.
  if (collection.options.distinct &&
      (!collection.spans_partition || type.IsNested() || type.IsFloating())) {
    return OverFrames(collection, "size", {}, {TypeKind::kInt});
  }
  return Cast(CallAggregate("count", {collection.value}, collection.options), {TypeKind::kInt});
}

bool IsKnownInWindow(const WindowCollection& collection, const Typed& value) {
  const auto column = AsColumn(value.sql);
  return value.constant || (column && collection.input_columns.contains(*column));
}

// An outer join makes a derived column NULL, along with its collection.
Typed OrWhenNull(Typed derived, const Typed& otherwise) {
  derived.sql = fmt::format("coalesce({}, {})", derived.sql, otherwise.sql);
  return derived;
}

}  // namespace

void WindowCollections::Add(WindowCollection collection) {
  by_sql_.emplace(ColumnSql(collection.column), std::move(collection));
}

void WindowCollections::AddCopy(ColumnId copy, ColumnId source) {
  const auto found = by_sql_.find(ColumnSql(source));
  if (found == by_sql_.end()) return;
  WindowCollection collection = found->second;
  collection.column = copy;
  collection.input_columns.clear();
  Add(std::move(collection));
  copy_sources_.emplace(copy, source);
}

Typed WindowCollections::Simplified(std::string_view function, const std::vector<Typed>& arguments,
                                    Typed call) {
  const auto found = arguments.empty() ? by_sql_.end() : by_sql_.find(arguments[0].sql);
  if (found == by_sql_.end()) return call;
  const WindowCollection& collection = found->second;
  const auto derive = [&](std::string_view kernel, std::vector<Typed> parameters) {
    return Derive(collection.column,
                  OverFrames(collection, kernel, std::move(parameters), call.type), call);
  };
  if (function == "size" || function == "cardinality") {
    return OrWhenNull(Derive(collection.column, SizeOverFrames(collection), call),
                      NumberLiteral("-1"));
  }
  const Typed operand = arguments.size() > 1 ? arguments[1] : BooleanLiteral(true);
  if (!IsKnownInWindow(collection, operand)) return call;
  if (function == "[]")
    return derive("element", {DirectionLiteral(collection), Cast(operand, {TypeKind::kBigInt})});
  const HiveType& element = collection.value.type;
  if (function == "array_contains" && !element.IsNested() &&
      CommonTypeForUnion(element, operand.type) == element) {
    return OrWhenNull(derive("contains", {Cast(operand, element)}), BooleanLiteral(false));
  }
  if (function == "sort_array" && collection.direction == 0 && operand.constant &&
      operand.type.kind == TypeKind::kBoolean && !operand.constant->is_null) {
    WindowCollection sorted = collection;
    sorted.direction = operand.constant->text == "true" ? 1 : -1;
    call = derive("collect", {DirectionLiteral(sorted)});
    by_sql_.emplace(call.sql, std::move(sorted));
  }
  return call;
}

Typed WindowCollections::Derive(ColumnId collection, const Typed& in_window, const Typed& call) {
  const auto plain_sql = ReplaceColumns(call.sql, [&](ColumnId used) {
    const auto inner = derived_.find(used);
    return std::optional(inner == derived_.end() ? ColumnSql(used) : inner->second.plain_sql);
  });
  // The parentheses keep it from passing for a column of the plan.
  return {'(' + ColumnSql(AddDerived({collection, in_window.sql, *plain_sql}, call.type)) + ')',
          call.type};
}

ColumnId WindowCollections::AddDerived(DerivedColumn column, const HiveType& type) {
  if (const auto copy = copy_sources_.find(column.collection); copy != copy_sources_.end()) {
    const ColumnId source = copy->second;
    const auto plain_sql = ReplaceColumns(
        column.plain_sql, [&](ColumnId /*copy*/) { return std::optional(ColumnSql(source)); });
    column.shared_source = AddDerived({source, column.window_sql, *plain_sql}, type);
  }
  return derived_.emplace(analysis_.NewColumn(type), std::move(column)).first->first;
}

}  // namespace forage::hiveql
