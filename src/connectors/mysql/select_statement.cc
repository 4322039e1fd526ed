#include "connectors/mysql/select_statement.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage::mysql {
namespace {

// Unlike SELECT *, this lists invisible columns too.
Schema ListColumns(Connection& connection, const std::string& table) {
  constexpr std::size_t kCommentField = 8;
  Schema columns;
  for (const auto& row : connection.Query("SHOW FULL COLUMNS FROM " + table)) {
    const std::string& comment = row.at(kCommentField);
    columns.push_back({.name = row[0], .comment = IsValidUtf8(comment) ? comment : ""});
  }
  return columns;
}

Schema ChooseColumns(const Schema& all, const std::vector<std::string>& names,
                     const Address& address) {
  Schema chosen;
  for (const std::string& name : names) {
    const auto index = FindColumn(all, name);
    if (!index) {
      throw Error(
          {.place = address.ToString(),
           .cause = "there is no column " + Quoted(name),
           .fix = NearNameHint(name, ColumnNames(all), "it has " + Join(ColumnNames(all), ", "))});
    }
    chosen.push_back(all[*index]);
  }
  return chosen;
}

std::optional<std::int64_t> EstimateRows(Connection& connection) {
  const auto rows = connection.Query(
      fmt::format("SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND "
                  "TABLE_NAME = {}",
                  QuoteText(connection.address().database), QuoteText(connection.address().table)));
  return rows.empty() ? std::nullopt : ParseInteger(rows[0][0]);
}

}  // namespace

SelectStatement PlanSelect(Connection& connection, const Selection& selection) {
  if (!selection.query.empty()) return {.sql = selection.query};
  const Address& address = connection.address();
  const std::string table = QuoteName(address.database) + '.' + QuoteName(address.table);
  Schema columns = ListColumns(connection, table);
  if (selection.columns.empty()) {
    // The list leaves out columns that the user may not read; this refuses instead.
    connection.Query(fmt::format("SELECT * FROM {} LIMIT 0", table));
  } else {
    columns = ChooseColumns(columns, selection.columns, address);
  }

  std::vector<std::string> names = ColumnNames(columns);
  for (std::string& name : names) name = QuoteName(name);
  std::vector<ResultColumn> results;
  connection.Query(fmt::format("SELECT {} FROM {} LIMIT 0", Join(names, ", "), table), &results);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (results[i].width_bits == 0) continue;
    // A view's BIT column may come as bits or as digits; a number is the same either way.
    names[i] = fmt::format("CAST({0} AS UNSIGNED) AS {0}", names[i]);
    columns[i].type = results[i].column.type;
  }

  SelectStatement statement{.declared = columns};
  statement.sql = fmt::format("SELECT {} FROM {}", Join(names, ", "), table);
  if (selection.where.empty()) {
    statement.estimated_rows = EstimateRows(connection);
  } else {
    statement.sql += " WHERE " + selection.where;
  }
  return statement;
}

}  // namespace forage::mysql
