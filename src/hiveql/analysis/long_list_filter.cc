#include "hiveql/analysis/long_list_filter.h"

#include <algorithm>
#include <optional>
#include <span>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/membership.h"

namespace forage::hiveql {
namespace {

// The list as a plain IN, if it tests a stored column with no conversion that hides it from DuckDB.
std::optional<std::string> PlainListOfColumn(const ScanStep& scan, const Comparison& list) {
  const std::vector<ColumnId> used = MentionedColumns(list.operand);
  if (used.size() != 1) return std::nullopt;
  const std::size_t position = std::ranges::find(scan.columns, used[0]) - scan.columns.begin();
  if (position >= scan.table.columns.size()) return std::nullopt;
  const HiveType& type = scan.table.columns[position].type;
  const auto converted = [&](std::string sql) {
    return Cast({std::move(sql), type}, list.type).sql;
  };
  const bool is_plain = type.IsInteger() ? list.type.IsInteger() : list.type == type;
  if (!is_plain || type.kind == TypeKind::kTimestamp ||
      converted(ColumnSql(used[0])) != list.operand) {
    return std::nullopt;
  }
  std::vector<std::string_view> values(list.values.begin(), list.values.end());
  std::erase(values, NullLiteral(list.type).sql);
  if (values.empty()) return std::nullopt;
  return PlainInSql(converted(PositionalName(position)), values);
}

}  // namespace

std::string LongListFilter(const ScanStep& scan, const Predicate& above) {
  const std::string parquet = StorageFormat::Of(FileFormat::kParquet).input_format;
  if (scan.table.format.input_format != parquet && !IsIceberg(scan.table)) return "";
  std::vector<std::string> filters;
  const bool is_list = above.kind == Predicate::Kind::kAll;
  for (const Predicate& test : is_list ? std::span(above.parts) : std::span(&above, 1)) {
    const std::optional<Comparison>& list = test.comparison;
    if (!list || list->values.size() <= kPlainInItemsMax || list->is_negated || !list->is_exact) {
      continue;
    }
    if (auto filter = PlainListOfColumn(scan, *list)) filters.push_back(*std::move(filter));
  }
  return filters.empty() ? "" : " WHERE " + Join(filters, " AND ");
}

}  // namespace forage::hiveql
