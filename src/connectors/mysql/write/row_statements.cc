#include "connectors/mysql/write/row_statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace forage::mysql {
namespace {

// A BIT would take the digits for bytes.
std::string ValueOf(const TargetColumn& column, const std::string& operand) {
  return column.kind == StoredKind::kBit ? fmt::format("CAST({} AS UNSIGNED)", operand) : operand;
}

std::string ParameterOf(const WritePlan& plan, std::size_t column, const JsonDecimals& decimals) {
  const auto found = decimals.find(column);
  return found == decimals.end()
             ? ValueOf(plan.columns[column], "?")
             : fmt::format("JSON_REPLACE(CONVERT(? USING utf8mb4){})", found->second);
}

// Text would be compared with a number as a double.
std::string KeyValueOf(const TargetColumn& column) {
  if (column.kind != StoredKind::kInteger && column.kind != StoredKind::kDecimal) {
    return ValueOf(column, "?");
  }
  return fmt::format("CAST(? AS DECIMAL(65, {}))", column.scale.value_or(0));
}

}  // namespace

// The stream is declared binary, so that the server neither converts nor rejects a BLOB's bytes.
// Text that has to be converted goes through a variable.
std::string LoadStatement(const WritePlan& plan) {
  std::vector<std::string> fields;
  std::vector<std::string> assignments;
  for (const TargetColumn& column : plan.columns) {
    const bool is_converted = column.kind == StoredKind::kJson ||
                              column.kind == StoredKind::kOther ||
                              (!column.charset.empty() && !column.charset.starts_with("utf8"));
    if (!is_converted && column.kind != StoredKind::kBit) {
      fields.push_back(QuoteName(column.name));
      continue;
    }
    fields.push_back(fmt::format("@forage_{}", fields.size()));
    assignments.push_back(QuoteName(column.name) + " = " +
                          ValueOf(column, fmt::format("CONVERT({} USING utf8mb4)", fields.back())));
  }
  return fmt::format(
      "LOAD DATA LOCAL INFILE 'forage' INTO TABLE {} CHARACTER SET binary "
      "FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' ({}){}{}",
      plan.table, Join(fields, ", "), assignments.empty() ? "" : " SET ", Join(assignments, ", "));
}

RowStatement InsertStatement(const WritePlan& plan, std::size_t rows,
                             const JsonDecimals& decimals) {
  std::vector<std::string> values;
  values.reserve(plan.columns.size());
  for (std::size_t i = 0; i < plan.columns.size(); ++i)
    values.push_back(ParameterOf(plan, i, decimals));
  RowStatement statement{
      .sql = fmt::format("INSERT INTO {} ({}) VALUES {}", plan.table,
                         QuoteNames(NamesOf(plan.columns)),
                         Join(std::vector(rows, '(' + Join(values, ",") + ')'), ",")),
      .parameters = std::vector<std::size_t>(plan.columns.size())};
  std::iota(statement.parameters.begin(), statement.parameters.end(), 0);
  return statement;
}

RowStatement UpsertStatement(const WritePlan& plan, std::size_t rows) {
  std::vector<std::string> assignments;
  if (plan.has_other_keys) {
    std::vector<std::string> same;
    same.reserve(plan.key.size());
    for (const std::size_t index : plan.key) {
      same.push_back(fmt::format("{0} = VALUES({0})", QuoteName(plan.columns[index].name)));
    }
    // It changes nothing, but overflows on a row with another key.
    assignments.push_back(fmt::format("{0} = IF(~0 + (NOT ({1})), {0}, {0})",
                                      QuoteName(plan.columns[plan.key[0]].name),
                                      Join(same, " AND ")));
  }
  for (const TargetColumn& column : plan.columns) {
    assignments.push_back(fmt::format("{0} = VALUES({0})", QuoteName(column.name)));
  }
  RowStatement statement = InsertStatement(plan, rows);
  statement.sql += " ON DUPLICATE KEY UPDATE " + Join(assignments, ", ");
  return statement;
}

RowStatement UpdateStatement(const WritePlan& plan, const JsonDecimals& decimals) {
  RowStatement statement;
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    if (plan.mode == WriteMode::kUpdate && std::ranges::count(plan.key, i) > 0) continue;
    assignments.push_back(QuoteName(plan.columns[i].name) + " = " + ParameterOf(plan, i, decimals));
    statement.parameters.push_back(i);
  }
  std::vector<std::string> tests;
  for (const std::size_t i : plan.key) {
    tests.push_back(QuoteName(plan.columns[i].name) + " = " + KeyValueOf(plan.columns[i]));
    statement.parameters.push_back(i);
  }
  statement.sql = fmt::format("UPDATE {} SET {} WHERE {}", plan.table, Join(assignments, ", "),
                              Join(tests, " AND "));
  return statement;
}

}  // namespace forage::mysql
