#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/ddl/parse_constraint.h"
#include "connectors/mysql/binlog/ddl/parse_table.h"

namespace forage::binlog {
namespace {

void ParseTableItem(Tokens& tokens, const std::string& database, TableDefinition& table,
                    Constraints& constraints) {
  const Tokens start = tokens;
  try {
    if (!AcceptConstraint(tokens, database, constraints))
      table.columns.push_back(TakeColumn(tokens, constraints));
    if (!tokens.AtItemEnd()) tokens.Fail();
  } catch (const UnknownSyntax& error) {
    table.unsupported = error.text().cause;
    tokens = start;
    // The columns after it keep their places.
    if (tokens.kind() == Tokens::Kind::kQuotedName) table.columns.push_back({tokens.text()});
    tokens.SkipItem();
  }
}

bool HasQuery(Tokens tokens) {
  for (; !tokens.AtEnd(); tokens.Advance()) {
    if (tokens.IsAny({"SELECT", "TABLE", "VALUES ROW", "VALUES ("})) return true;
  }
  return false;
}

void ParseCreateOptions(Tokens& tokens, const std::string& database, TableDefinition& table,
                        Statement& statement) {
  while (!tokens.AtEnd()) {
    if (tokens.Is("WITH SYSTEM VERSIONING")) table.unsupported = "it is system-versioned";
    if (tokens.Accept("ENGINE")) {
      tokens.Accept("=");
      if (statement.engine.empty()) statement.engine = ToLower(tokens.text());
    }
    if (!AcceptCharset(tokens, table.charset) && !AcceptUnion(tokens, database, statement))
      tokens.Skip();
  }
  if (statement.engine == "blackhole") table.unsupported = "its engine keeps no rows";
}

void ChooseKey(const Constraints& constraints, TableDefinition& table) {
  const auto is_usable = [&](const UniqueKey& key) {
    return std::ranges::all_of(key.columns, [&](const std::string& name) {
      const auto index = table.Find(name);
      return index && (key.name == "PRIMARY" || !table.columns[*index].is_nullable);
    });
  };
  std::vector<UniqueKey> keys = constraints.unique_keys;
  if (constraints.primary_key) keys.insert(keys.begin(), *constraints.primary_key);
  for (const UniqueKey& each : keys) {
    for (const std::string& name : each.columns) {
      const auto index = table.Find(name);
      table.has_unique_text |= !index || table.columns[*index].HasCharset();
    }
  }
  const auto key = std::ranges::find_if(keys, is_usable);
  if (key == keys.end()) return;
  table.key = *key;
  for (std::string& name : table.key.columns) {
    ColumnDefinition& column = table.columns[*table.Find(name)];
    name = column.name;
    column.is_nullable = false;
  }
}

}  // namespace

TableName ParseTableName(Tokens& tokens, const std::string& database) {
  std::string first = tokens.TakeName();
  if (!tokens.Accept(".")) return {database, std::move(first)};
  return {std::move(first), tokens.TakeName()};
}

bool AcceptUnion(Tokens& tokens, const std::string& database, Statement& statement) {
  if (!tokens.AcceptAny({"UNION = (", "UNION ("})) return false;
  while (!tokens.Accept(")")) {
    statement.merged.push_back(ParseTableName(tokens, database));
    tokens.Accept(",");
  }
  return true;
}

void ParseTableBody(Tokens& tokens, const std::string& database, Statement& statement) try {
  if (tokens.AcceptAny({"LIKE", "( LIKE"})) {
    statement.model = ParseTableName(tokens, database);
    return;
  }
  TableDefinition table;
  Constraints constraints;
  tokens.Expect("(");
  do {
    ParseTableItem(tokens, statement.tables[0].database, table, constraints);
  } while (tokens.Accept(","));
  tokens.Expect(")");
  statement.cascades = constraints.cascades;
  if (HasQuery(tokens)) return;
  ParseCreateOptions(tokens, database, table, statement);
  for (ColumnDefinition& column : table.columns) {
    if (!column.HasCharset() || !column.charset.empty()) continue;
    // The database's default at that time is not in the log.
    if (table.charset.empty()) return;
    column.charset = table.charset;
  }
  ChooseKey(constraints, table);
  table.may_log_more_columns = constraints.has_hidden_columns;
  statement.definition = std::move(table);
} catch (const UnknownSyntax&) {
  statement.definition.reset();
}

}  // namespace forage::binlog
