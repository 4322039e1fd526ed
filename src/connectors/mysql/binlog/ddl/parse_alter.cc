#include "base/text.h"
#include "connectors/mysql/binlog/ddl/parse_constraint.h"
#include "connectors/mysql/binlog/ddl/parse_table.h"

namespace forage::binlog {
namespace {

class AlterParser {
 public:
  AlterParser(Tokens& tokens, const std::string& database, Statement& statement)
      : tokens_(tokens),
        database_(database),
        own_database_(statement.tables[0].database),
        statement_(statement),
        alteration_(statement.alteration) {}

  void ParseAll() {
    for (Tokens ahead = tokens_; !ahead.AtEnd(); ahead.Advance()) {
      // MariaDB's JSON is text with a check.
      alteration_.may_refuse_rows |=
          ahead.IsAny({"CHECK", "ENFORCED", "REFERENCES", "SRID", "PARTITION"}) ||
          (ahead.dialect().is_mariadb && ahead.Is("JSON"));
    }
    while (!tokens_.AtEnd()) {
      const Tokens start = tokens_;
      try {
        ParseAction();
      } catch (const UnknownSyntax& error) {
        alteration_.unlogged = error.text().cause;
        tokens_ = start;
        tokens_.Skip();
        tokens_.SkipItem();
      }
      tokens_.Accept(",");  // Table options need none between them.
    }
  }

 private:
  using Kind = ColumnChange::Kind;

  void ParseAction() {
    if (AcceptPartitioning() || AcceptOption() || AcceptUnion(tokens_, database_, statement_))
      return;
    if (tokens_.Accept("ADD")) return ParseAdd();
    if (tokens_.Accept("DROP")) return ParseDrop();
    if (tokens_.Accept("RENAME")) return ParseRename();
    if (tokens_.Accept("ALTER")) return ParseAlter();
    if (tokens_.Accept("CONVERT TO")) {
      alteration_.converts_charset = true;
      if (!AcceptCharset(tokens_, alteration_.charset)) tokens_.Fail();
      return;
    }
    const bool renames = tokens_.Accept("CHANGE");
    if (!renames) tokens_.Expect("MODIFY");
    ColumnChange change = BeginChange(Kind::kRedefine, "IF EXISTS");
    change.old_name = renames ? tokens_.TakeName() : tokens_.text();
    ParseDefinedColumn(std::move(change));
  }

  ColumnChange BeginChange(Kind kind, std::string_view condition) {
    tokens_.Accept("COLUMN");
    return {.kind = kind, .is_conditional = tokens_.Accept(condition)};
  }

  void ParseDefinedColumn(ColumnChange change) {
    change.column = TakeColumn(tokens_, alteration_.added);
    if (tokens_.Accept("FIRST")) change.after = "";
    if (tokens_.Accept("AFTER")) change.after = tokens_.TakeName();
    alteration_.columns.push_back(std::move(change));
  }

  void ParseAdd() {
    if (tokens_.Is("SYSTEM VERSIONING")) tokens_.Fail();
    const ColumnChange change = BeginChange(Kind::kAdd, "IF NOT EXISTS");
    const bool is_list = tokens_.Accept("(");
    do {
      if (!AcceptConstraint(tokens_, own_database_, alteration_.added)) ParseDefinedColumn(change);
    } while (is_list && tokens_.Accept(","));
    if (is_list) tokens_.Expect(")");
  }

  void ParseDrop() {
    if (tokens_.IsAny({"SYSTEM VERSIONING", "PERIOD FOR"})) tokens_.Fail();
    if (tokens_.Accept("PRIMARY KEY")) {
      alteration_.dropped_indexes.emplace_back("PRIMARY");
    } else if (tokens_.AcceptAny({"FOREIGN KEY", "CHECK"})) {
      tokens_.Accept("IF EXISTS");
      tokens_.TakeName();
    } else if (tokens_.AcceptAny({"INDEX", "KEY", "CONSTRAINT"})) {
      tokens_.Accept("IF EXISTS");
      alteration_.dropped_indexes.push_back(tokens_.TakeName());
    } else {
      ColumnChange change = BeginChange(Kind::kDrop, "IF EXISTS");
      change.old_name = tokens_.TakeName();
      tokens_.AcceptAny({"RESTRICT", "CASCADE"});
      alteration_.columns.push_back(std::move(change));
    }
  }

  void ParseRename() {
    const bool is_column = tokens_.Accept("COLUMN");
    if (!is_column && !tokens_.AcceptAny({"INDEX", "KEY"})) {
      tokens_.AcceptAny({"TO", "AS", "="});
      alteration_.new_name = ParseTableName(tokens_, database_);
      return;
    }
    ColumnChange change{.kind = Kind::kRename, .is_conditional = tokens_.Accept("IF EXISTS")};
    change.old_name = tokens_.TakeName();
    tokens_.Expect("TO");
    change.column.name = tokens_.TakeName();
    if (is_column) return alteration_.columns.push_back(std::move(change));
    alteration_.renamed_indexes.emplace_back(change.old_name, change.column.name);
  }

  void ParseAlter() {
    if (tokens_.AcceptAny({"INDEX", "KEY", "CHECK", "CONSTRAINT"})) return tokens_.SkipItem();
    ColumnChange change = BeginChange(Kind::kSetDefault, "IF EXISTS");
    change.old_name = tokens_.TakeName();
    if (tokens_.AcceptAny({"SET VISIBLE", "SET INVISIBLE"})) return;
    if (!tokens_.Accept("DROP DEFAULT")) {
      tokens_.Expect("SET DEFAULT");
      change.default_value = tokens_;
      ParseDefault(tokens_, change.column);
    }
    alteration_.columns.push_back(std::move(change));
  }

  bool AcceptOption() {
    tokens_.Accept("DEFAULT");
    if (AcceptCharset(tokens_, alteration_.charset) ||
        tokens_.AcceptAny({"FORCE", "ENABLE KEYS", "DISABLE KEYS", "WITH VALIDATION",
                           "WITHOUT VALIDATION", "NOWAIT", "SECONDARY_LOAD", "SECONDARY_UNLOAD"})) {
      return true;
    }
    if (tokens_.Accept("ORDER BY")) return SkipRest();
    if (tokens_.Accept("ENGINE")) {
      tokens_.Accept("=");
      const std::string engine = ToLower(tokens_.text());
      // Others, such as BLACKHOLE and CSV, do not keep every value.
      if (engine != "innodb" && engine != "myisam" && engine != "aria" && engine != "rocksdb")
        tokens_.Fail();
    } else if (!tokens_.AcceptAny({"ALGORITHM",
                                   "LOCK",
                                   "WAIT",
                                   "COMMENT",
                                   "AUTO_INCREMENT",
                                   "ROW_FORMAT",
                                   "KEY_BLOCK_SIZE",
                                   "COMPRESSION",
                                   "ENCRYPTION",
                                   "STATS_PERSISTENT",
                                   "STATS_AUTO_RECALC",
                                   "STATS_SAMPLE_PAGES",
                                   "AVG_ROW_LENGTH",
                                   "MAX_ROWS",
                                   "MIN_ROWS",
                                   "PACK_KEYS",
                                   "CHECKSUM",
                                   "DELAY_KEY_WRITE",
                                   "TABLESPACE",
                                   "AUTOEXTEND_SIZE",
                                   "PAGE_COMPRESSED",
                                   "SECONDARY_ENGINE"})) {
      return false;
    }
    tokens_.Accept("=");
    tokens_.Skip();
    return true;
  }

  // Each of these is the statement's last part.
  bool AcceptPartitioning() {
    if (tokens_.AcceptAny({"ADD PARTITION", "COALESCE PARTITION", "PARTITION BY",
                           "REMOVE PARTITIONING", "REBUILD PARTITION", "OPTIMIZE PARTITION",
                           "ANALYZE PARTITION", "CHECK PARTITION"})) {
      return SkipRest();
    }
    if (tokens_.Accept("REORGANIZE PARTITION")) {
      // The server drops the rows that no new list takes.
      for (; !tokens_.AtEnd(); tokens_.Advance()) {
        if (tokens_.Is("VALUES IN")) alteration_.unlogged = "its partitions were given new lists";
      }
      return true;
    }
    if (tokens_.Is("DROP PARTITION")) {
      alteration_.unlogged = "a partition was dropped";
    } else if (tokens_.Is("TRUNCATE PARTITION")) {
      alteration_.unlogged = "a partition was emptied";
    } else if (tokens_.IsAny({"EXCHANGE PARTITION", "CONVERT PARTITION", "CONVERT TABLE"})) {
      alteration_.unlogged = "a partition was exchanged with a table";
    } else if (tokens_.IsAny({"IMPORT", "DISCARD", "REPAIR PARTITION"})) {
      alteration_.unlogged = "its files were replaced";
    } else {
      return false;
    }
    while (!tokens_.AtEnd()) {
      if (tokens_.Accept("TO TABLE")) {
        alteration_.created = ParseTableName(tokens_, database_);
      } else if (tokens_.Accept("TABLE")) {
        alteration_.others.push_back(ParseTableName(tokens_, database_));
      } else {
        tokens_.Advance();
      }
    }
    return true;
  }

  bool SkipRest() {
    while (!tokens_.AtEnd()) tokens_.Advance();
    return true;
  }

  Tokens& tokens_;
  const std::string& database_;
  const std::string& own_database_;
  Statement& statement_;
  Alteration& alteration_;
};

}  // namespace

void ParseAlterations(Tokens& tokens, const std::string& database, Statement& statement) {
  AlterParser(tokens, database, statement).ParseAll();
}

}  // namespace forage::binlog
