#include "connectors/mysql/table_facts.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace forage::mysql {

std::string QuoteTable(const Address& table) {
  return QuoteName(table.database) + '.' + QuoteName(table.table);
}

std::string DescribesTable(const Address& table) {
  return fmt::format("TABLE_SCHEMA = {} AND TABLE_NAME = {}", QuotePlainText(table.database),
                     QuotePlainText(table.table));
}

std::vector<NamedRow> QueryNamedRows(Connection& connection, const std::string& sql) {
  std::vector<ResultColumn> columns;
  std::vector<NamedRow> named;
  for (std::vector<std::string>& values : connection.Query(sql, &columns)) {
    NamedRow& row = named.emplace_back();
    for (std::size_t i = 0; i < values.size(); ++i) {
      row[columns[i].column.name] = std::move(values[i]);
    }
  }
  return named;
}

TableFacts TableFacts::FromRow(const std::vector<std::string>& row) {
  if (row[0].empty()) return {};  // A view's comment is the word VIEW.
  return {row[0], IsValidUtf8(row[1]) ? row[1] : "", ParseInteger(row[2])};
}

TableFacts ReadTableFacts(Connection& connection, const Address& table) {
  const auto rows =
      connection.Query(fmt::format("SELECT {} FROM information_schema.TABLES WHERE {}",
                                   kTableFactColumns, DescribesTable(table)));
  return rows.empty() ? TableFacts() : TableFacts::FromRow(rows[0]);
}

std::vector<Index> ListIndexes(Connection& connection, const Address& table) {
  std::vector<Index> indexes;
  for (NamedRow& row : QueryNamedRows(connection, "SHOW INDEX FROM " + QuoteTable(table))) {
    if (row["Seq_in_index"] == "1") {
      indexes.push_back({.name = row["Key_name"],
                         .is_unique = row["Non_unique"] == "0",
                         .reads_ranges = row["Index_type"] == "BTREE" && row["Visible"] != "NO" &&
                                         row["Ignored"] != "YES" && row["Comment"] != "disabled"});
    }
    if (indexes.empty()) continue;
    indexes.back().parts.push_back(
        {.column = row["Column_name"],
         .may_be_null = row["Null"] == "YES",
         .prefix_length = static_cast<int>(ParseInteger(row["Sub_part"]).value_or(0)),
         .is_descending = row["Collation"] == "D",
         .distinct_values = ParseInteger(row["Cardinality"]).value_or(0)});
  }
  return indexes;
}

std::vector<std::vector<std::string>> UniqueKeys(Connection& connection, const Address& table) {
  const auto is_unusable = [](const IndexPart& part) {
    return part.may_be_null || part.column.empty();
  };
  std::vector<std::vector<std::string>> keys;
  for (const Index& index : ListIndexes(connection, table)) {
    if (!index.is_unique || std::ranges::any_of(index.parts, is_unusable)) continue;
    std::vector<std::string>& key = keys.emplace_back();
    for (const IndexPart& part : index.parts) key.push_back(part.column);
  }
  return keys;
}

}  // namespace forage::mysql
