#include "connectors/mysql/binlog/ddl/parse_constraint.h"

#include "connectors/mysql/binlog/ddl/parse_table.h"

namespace forage::binlog {
namespace {

// An expression comes as an empty name.
std::vector<std::string> ParseKeyColumns(Tokens& tokens) {
  std::vector<std::string> columns;
  tokens.Expect("(");
  do {
    columns.push_back(tokens.Is("(") ? "" : tokens.TakeName());
    tokens.SkipItem();
  } while (tokens.Accept(","));
  tokens.Expect(")");
  return columns;
}

// From after the words that say its kind.
UniqueKey ParseIndex(Tokens& tokens, std::string name, Constraints& constraints) {
  tokens.AcceptAny({"KEY", "INDEX"});
  tokens.Accept("IF NOT EXISTS");
  if (tokens.AtName() && !tokens.Is("USING")) name = tokens.TakeName();
  if (tokens.AcceptAny({"USING", "TYPE"})) tokens.Advance();
  UniqueKey key{std::move(name), ParseKeyColumns(tokens)};
  for (const std::string& column : key.columns) constraints.has_hidden_columns |= column.empty();
  return key;
}

void ParseForeignKey(Tokens& tokens, const std::string& database, Constraints& constraints) {
  ForeignKey key{.columns = ParseIndex(tokens, "", constraints).columns};
  tokens.Expect("REFERENCES");
  key.parent = ParseTableName(tokens, database);
  if (tokens.Is("(")) key.parent_columns = ParseKeyColumns(tokens);
  while (!tokens.AtItemEnd()) {
    key.deletes_on_delete |= tokens.Is("ON DELETE CASCADE");
    key.updates_on_delete |= tokens.Is("ON DELETE SET");
    key.updates_on_update |= tokens.IsAny({"ON UPDATE CASCADE", "ON UPDATE SET"});
    tokens.Skip();
  }
  if (key.Cascades()) constraints.cascades.push_back(std::move(key));
}

}  // namespace

bool AcceptConstraint(Tokens& tokens, const std::string& database, Constraints& constraints) {
  std::string name;
  if (tokens.Accept("CONSTRAINT")) {
    tokens.Accept("IF NOT EXISTS");
    if (!tokens.IsAny({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"})) name = tokens.TakeName();
  }
  if (tokens.Accept("PRIMARY")) {
    constraints.primary_key = {"PRIMARY", ParseIndex(tokens, "", constraints).columns};
  } else if (tokens.Accept("UNIQUE")) {
    constraints.unique_keys.push_back(ParseIndex(tokens, name, constraints));
    // MariaDB keeps a key that is too long for an index as a hash.
    constraints.has_hidden_columns |= tokens.dialect().is_mariadb && tokens.Is("USING HASH");
  } else if (tokens.Accept("FOREIGN")) {
    ParseForeignKey(tokens, database, constraints);
  } else if (tokens.AcceptAny({"FULLTEXT", "SPATIAL"}) || tokens.IsAny({"KEY", "INDEX"})) {
    ParseIndex(tokens, "", constraints);
  } else if (!tokens.IsAny({"CHECK", "PERIOD FOR", "VECTOR KEY", "VECTOR INDEX"})) {
    return false;
  }
  tokens.SkipItem();
  return true;
}

ColumnDefinition TakeColumn(Tokens& tokens, Constraints& constraints) {
  ParsedColumn parsed = ParseColumn(tokens);
  if (parsed.is_primary_key) constraints.primary_key = {"PRIMARY", {parsed.column.name}};
  if (parsed.is_unique) constraints.unique_keys.push_back({"", {parsed.column.name}});
  return std::move(parsed.column);
}

}  // namespace forage::binlog
