#include "hiveql/analysis/first_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

bool KeepsOnlyOne(const Predicate& predicate, const Typed& number) {
  const Typed one = NumberLiteral("1");
  const std::vector<Typed> tests = {
      BinaryOperator("=", number, one), BinaryOperator("=", one, number),
      BinaryOperator("<=", number, one), BinaryOperator("<", number, NumberLiteral("2"))};
  const bool is_list = predicate.kind == Predicate::Kind::kAll;
  return std::ranges::any_of(
      is_list ? std::span(predicate.parts) : std::span(&predicate, 1),
      [&](const Predicate& part) { return std::ranges::count(tests, part.sql, &Typed::sql) > 0; });
}

// An aggregate of an outer query's columns would belong to that query.
bool IsComputedFrom(const ColumnSet& input, const std::string& sql) {
  return !MentionedColumns(sql).empty() && UsesOnly(sql, input);
}

bool HoldsFloating(const HiveType& type) {
  return type.IsFloating() || std::ranges::any_of(type.children, HoldsFloating);
}

std::optional<FirstRowsSql> GroupedFirstRows(ColumnId number, const WindowKeys& keys,
                                             const ColumnSet& given,
                                             const std::vector<HiveType>& types) {
  FirstRowsSql result{.group_by = Join(keys.partition, ", ")};
  // One struct holds the row, so that among tied rows all its values come from the same one.
  std::vector<std::string> fields;
  const auto carried = [&](const std::string& sql) {
    const std::string name = DuckDbFieldName(fields.size());
    fields.push_back(fmt::format("{} := {}", name, sql));
    return fmt::format("struct_extract(first_row, '{}')", name);
  };
  for (const ColumnId column : given) {
    const std::string name = ColumnSql(column);
    std::string value = name;
    if (column == number) {
      value = NumberLiteral("1").sql;
    } else if (types[column].IsFloating()) {
      // arg_min() turns a -0.0 inside a struct into 0.0.
      const std::string is_negative = carried(fmt::format("signbit({})", name));
      value = fmt::format("CASE WHEN {0} THEN -abs({1}) ELSE {1} END", is_negative, carried(name));
    } else if (HoldsFloating(types[column])) {
      return std::nullopt;
    } else if (std::ranges::count(keys.partition, name) > 0) {
      result.grouped_items.push_back(name);
    } else {
      value = carried(name);
    }
    result.items.push_back(fmt::format("{} AS {}", value, name));
  }
  if (!fields.empty()) {
    result.grouped_items.push_back(fmt::format("arg_min(struct_pack({}), {}) AS first_row",
                                               Join(fields, ", "), SortBytesSql(keys.order)));
  }
  return result;
}

}  // namespace

std::string SortBytesSql(const std::vector<WindowSortKey>& order) {
  std::vector<std::string> arguments;
  arguments.reserve(order.size());
  for (const auto& [sql, descending, nulls_first] : order) {
    arguments.push_back(
        fmt::format("{}, '{}'", sql, Trim(SortKeySql("", descending, nulls_first))));
  }
  return fmt::format("create_sort_key({})", Join(arguments, ", "));
}

std::optional<FirstRowsSql> AsFirstRows(const Plan& plan, const ColumnSet& given,
                                        const Predicate& above,
                                        const std::vector<HiveType>& types) {
  const auto& select = std::get<SelectStep>(plan.step);
  const auto is_defined = [&](ColumnId column) { return select.definitions.contains(column); };
  if (select.limit || std::ranges::count_if(given, is_defined) != 1) return std::nullopt;
  const auto found = select.row_numbers.find(*std::ranges::find_if(given, is_defined));
  if (found == select.row_numbers.end()) return std::nullopt;

  const auto& [number, keys] = *found;
  const auto is_local = [&](const std::string& sql) {
    return IsComputedFrom(plan.inputs.front().columns, sql);
  };
  if (keys.partition.empty() || keys.order.empty() ||
      !std::ranges::all_of(keys.partition, is_local) ||
      !std::ranges::all_of(keys.order, is_local, &WindowSortKey::sql) ||
      !KeepsOnlyOne(above, {ColumnSql(number), types[number]})) {
    return std::nullopt;
  }
  return GroupedFirstRows(number, keys, given, types);
}

}  // namespace forage::hiveql
