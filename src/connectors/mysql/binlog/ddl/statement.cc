#include "connectors/mysql/binlog/ddl/statement.h"

#include <set>

#include "connectors/mysql/binlog/ddl/parse_table.h"

namespace forage::binlog {
namespace {

class StatementParser {
 public:
  StatementParser(Tokens tokens, const std::string& database)
      : tokens_(std::move(tokens)), database_(database) {}

  Statement Parse() && {
    const Tokens start = tokens_;
    try {
      ParseKnown();
    } catch (const UnknownSyntax&) {
      tokens_ = start;
      statement_ = {.kind = Kind::kWrite};
      TakeNames({});
    }
    return std::move(statement_);
  }

 private:
  using Kind = Statement::Kind;

  void ParseKnown() {
    statement_.alteration.is_strict = tokens_.dialect().IsStrict();
    if (tokens_.Accept("SET STATEMENT")) {
      statement_.alteration.is_strict = false;  // It may set another sql_mode.
      for (; !tokens_.Accept("FOR"); tokens_.Skip()) {
        if (tokens_.AtEnd()) tokens_.Fail();
      }
    }
    if (tokens_.Accept("CREATE")) return ParseCreate();
    if (tokens_.Accept("ALTER")) return ParseAlter();
    if (tokens_.Accept("DROP")) return ParseDrop();
    if (tokens_.AcceptAny({"RENAME TABLE", "RENAME TABLES"})) return ParseRename();
    if (tokens_.Accept("TRUNCATE")) {
      tokens_.Accept("TABLE");
      return TakeTable(Kind::kTruncate);
    }
    if (tokens_.IsAny({"GRANT", "REVOKE", "RENAME USER", "FLUSH", "OPTIMIZE", "ANALYZE TABLE",
                       "ANALYZE TABLES", "SET PASSWORD", "SET DEFAULT ROLE", "INSTALL", "UNINSTALL",
                       "RELEASE SAVEPOINT"}) ||
        tokens_.AtEnd()) {
      return;
    }
    ParseWrite();
  }

  void ParseWrite() {
    statement_.kind = Kind::kWrite;
    if (tokens_.AcceptAny({"INSERT", "REPLACE"})) {
      while (tokens_.AcceptAny({"LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO"})) {
      }
      TakeTable(Kind::kWrite);
    } else if (tokens_.Accept("LOAD")) {
      while (!tokens_.AtEnd() && !tokens_.Accept("TABLE")) tokens_.Advance();
      TakeTable(Kind::kWrite);
    } else if (tokens_.Accept("UPDATE")) {
      TakeNames("SET");
    } else if (tokens_.Accept("DELETE")) {
      TakeNames("WHERE");
    } else if (!tokens_.Is("SELECT")) {  // A call of a function that writes is logged as a SELECT.
      tokens_.Fail();
    }
  }

  // Everything that may be a table's name, up to the keyword outside parentheses.
  void TakeNames(std::string_view until) {
    std::set<TableName> names;
    std::string qualifier = database_;
    for (std::int64_t depth = 0; !tokens_.AtEnd() && (depth > 0 || !tokens_.Is(until));) {
      depth += tokens_.Is("(") ? 1 : tokens_.Is(")") ? -1 : 0;
      if (!tokens_.AtName() || tokens_.IsAny({"FROM", "IGNORE", "LOW_PRIORITY"})) {
        tokens_.Advance();
        continue;
      }
      std::string name = tokens_.TakeName();
      const bool is_qualifier = tokens_.Accept(".");
      if (!is_qualifier) names.insert({qualifier, name});
      qualifier = is_qualifier ? name : database_;
    }
    statement_.tables.insert(statement_.tables.end(), names.begin(), names.end());
  }

  void TakeTable(Kind kind) {
    statement_.kind = kind;
    statement_.tables.push_back(ParseTableName(tokens_, database_));
  }

  void TakeDatabase() {
    statement_ = {.kind = Kind::kDropDatabase, .tables = {{tokens_.TakeName(), ""}}};
  }

  void ParseCreate() {
    const bool replaces = tokens_.Accept("OR REPLACE");
    if (tokens_.AcceptAny({"DATABASE", "SCHEMA"})) {
      if (replaces) TakeDatabase();
    } else if (tokens_.Accept("TABLE")) {
      statement_.is_conditional = tokens_.Accept("IF NOT EXISTS");
      TakeTable(Kind::kCreateTable);
      ParseTableBody(tokens_, database_, statement_);
    } else if (tokens_.IsAny({"INDEX", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"})) {
      ParseCreateIndex(replaces);
    } else {
      ParseCreateTrigger();
    }
  }

  void ParseCreateIndex(bool replaces) {
    Alteration& alteration = statement_.alteration;
    const bool is_unique = tokens_.Is("UNIQUE");
    tokens_.AcceptAny({"UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"});
    tokens_.Expect("INDEX");
    tokens_.Accept("IF NOT EXISTS");
    const std::string name = tokens_.TakeName();
    if (tokens_.AcceptAny({"USING", "TYPE"})) tokens_.Advance();
    tokens_.Expect("ON");
    TakeTable(Kind::kAlterTable);
    if (replaces) alteration.dropped_indexes.push_back(name);
    if (is_unique) alteration.added.unique_keys.push_back({name, {}});
    for (; !tokens_.AtEnd(); tokens_.Advance())
      alteration.added.has_hidden_columns |= tokens_.IsAny({"( (", ", ("});
  }

  // Anything else that is created, such as a user, a view or a routine, changes no rows.
  void ParseCreateTrigger() {
    if (tokens_.Accept("DEFINER =")) {
      tokens_.Advance();
      if (tokens_.Accept("@")) tokens_.Advance();
    }
    if (!tokens_.Accept("TRIGGER")) return;
    tokens_.Accept("IF NOT EXISTS");
    TakeTable(Kind::kCreateTrigger);
    TakeNames({});
  }

  void ParseAlter() {
    while (tokens_.AcceptAny({"ONLINE", "OFFLINE"})) {
    }
    if (tokens_.Accept("IGNORE"))
      statement_.alteration.unlogged = "ALTER IGNORE may have removed or changed rows";
    tokens_.Accept("ONLINE");
    if (!tokens_.Accept("TABLE")) return;
    statement_.is_conditional = tokens_.Accept("IF EXISTS");
    TakeTable(Kind::kAlterTable);
    ParseAlterations(tokens_, database_, statement_);
  }

  void ParseDrop() {
    if (tokens_.AcceptAny({"TABLE", "TABLES"})) {
      tokens_.Accept("IF EXISTS");
      do {
        TakeTable(Kind::kDropTables);
      } while (tokens_.Accept(","));
    } else if (tokens_.AcceptAny({"DATABASE", "SCHEMA"})) {
      tokens_.Accept("IF EXISTS");
      TakeDatabase();
    } else if (tokens_.Accept("INDEX")) {
      tokens_.Accept("IF EXISTS");
      statement_.alteration.dropped_indexes.push_back(tokens_.TakeName());
      tokens_.Expect("ON");
      TakeTable(Kind::kAlterTable);
    }
  }

  void ParseRename() {
    tokens_.Accept("IF EXISTS");
    do {
      TakeTable(Kind::kRenameTables);
      if (tokens_.Accept("WAIT")) tokens_.Advance();
      tokens_.Accept("NOWAIT");
      tokens_.Expect("TO");
      TakeTable(Kind::kRenameTables);
    } while (tokens_.Accept(","));
  }

  Tokens tokens_;
  const std::string& database_;
  Statement statement_;
};

}  // namespace

Statement ParseStatement(std::string_view sql, Dialect dialect, const std::string& database) {
  return StatementParser(Tokens(sql, dialect), database).Parse();
}

}  // namespace forage::binlog
