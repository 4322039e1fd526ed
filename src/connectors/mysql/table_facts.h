#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

// What the server says of a table, without reading a row. SELECT privilege is enough.
namespace forage::mysql {

// `database`.`table`
std::string QuoteTable(const Address& table);
// The condition that picks the table's rows of information_schema.
std::string DescribesTable(const Address& table);

// For SHOW and EXPLAIN, whose columns differ between servers.
using NamedRow = std::map<std::string, std::string>;
std::vector<NamedRow> QueryNamedRows(Connection& connection, const std::string& sql);

inline constexpr std::string_view kTableFactColumns = "ENGINE, TABLE_COMMENT, TABLE_ROWS";

struct TableFacts {
  std::string engine;  // Empty for a view.
  std::string comment;
  std::optional<std::int64_t> estimated_rows;

  // Of a row of information_schema.TABLES that starts with kTableFactColumns.
  static TableFacts FromRow(const std::vector<std::string>& row);
};

TableFacts ReadTableFacts(Connection& connection, const Address& table);

struct IndexPart {
  std::string column;  // Empty for an expression.
  bool may_be_null = false;
  int prefix_length = 0;  // 0 if the index has the whole column.
  bool is_descending = false;
  std::int64_t distinct_values = 0;  // An estimate, for the index as far as this part.
};

struct Index {
  std::string name;
  std::vector<IndexPart> parts;
  bool is_unique = false;
  bool reads_ranges = false;  // A B-tree that the optimizer may use.
};

// The primary key first, then the unique keys that are NOT NULL.
std::vector<Index> ListIndexes(Connection& connection, const Address& table);

// The columns of each unique key that is NOT NULL, the primary key first.
std::vector<std::vector<std::string>> UniqueKeys(Connection& connection, const Address& table);

}  // namespace forage::mysql
