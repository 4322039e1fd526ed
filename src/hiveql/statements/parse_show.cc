#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

void ParseShownDatabase(TokenCursor& cursor, Show& show) {
  if (cursor.Accept("IN") || cursor.Accept("FROM")) {
    show.database = ParseName(cursor, "a database name");
  }
}

void ParseShowPattern(TokenCursor& cursor, Show& show) {
  if (!cursor.Accept("LIKE") && cursor.AtEnd()) return;
  show.pattern =
      cursor.AtName() ? cursor.ExpectName("a pattern") : cursor.ExpectString("a pattern in quotes");
}

Show ParseShowOfMany(TokenCursor& cursor, Show::Kind kind) {
  Show show = {.kind = kind};
  if (kind != Show::Kind::kDatabases && kind != Show::Kind::kFunctions) {
    ParseShownDatabase(cursor, show);
  }
  ParseShowPattern(cursor, show);
  return show;
}

Show ParseShowColumns(TokenCursor& cursor) {
  if (!cursor.Accept("IN")) cursor.Expect("FROM");
  Show show = {.kind = Show::Kind::kColumns, .target = {ParseTableReference(cursor)}};
  ParseShownDatabase(cursor, show);
  if (show.database) show.target.table.database = show.database->text;
  ParseShowPattern(cursor, show);
  return show;
}

Show ParseShowProperties(TokenCursor& cursor) {
  Show show = {.kind = Show::Kind::kProperties, .target = {ParseTableReference(cursor)}};
  if (cursor.Accept("(")) {
    show.pattern = cursor.ExpectString("a property's name in quotes");
    cursor.Expect(")");
  }
  return show;
}

// A field, or Hive's '$elem$', '$key$' or '$value$'.
Name ParseColumnPathStep(TokenCursor& cursor) {
  if (const Position start = cursor.Here(); cursor.Accept("$")) {
    Name step = {start, '$' + cursor.ExpectName("ELEM, KEY or VALUE") + '$'};
    cursor.Expect("$");
    return step;
  }
  if (cursor.Peek().kind != TokenKind::kString) return ParseName(cursor, "a column name");
  return {cursor.Here(), cursor.ExpectString("a field")};
}

}  // namespace

Show ParseShow(TokenCursor& cursor) {
  using enum Show::Kind;
  if (cursor.Accept("DATABASES") || cursor.Accept("SCHEMAS")) {
    return ParseShowOfMany(cursor, kDatabases);
  }
  if (cursor.Accept("TABLES")) return ParseShowOfMany(cursor, kTables);
  if (cursor.Accept("VIEWS")) return ParseShowOfMany(cursor, kViews);
  if (cursor.Accept("FUNCTIONS")) return ParseShowOfMany(cursor, kFunctions);
  if (cursor.Accept("COLUMNS")) return ParseShowColumns(cursor);
  if (cursor.Accept("TBLPROPERTIES")) return ParseShowProperties(cursor);
  if (cursor.Accept("PARTITIONS")) return {.kind = kPartitions, .target = ParseTablePart(cursor)};
  if (cursor.Accept("TABLE EXTENDED")) {
    Show show = ParseShowOfMany(cursor, kTableExtended);
    show.target.partition = ParsePartitionSpec(cursor);
    return show;
  }
  if (cursor.Accept("CREATE")) {
    if (AcceptDatabaseWord(cursor)) {
      return {.kind = kCreateDatabase, .database = ParseName(cursor, "a database name")};
    }
    cursor.Expect("TABLE");
    return {.kind = kCreateTable, .target = {ParseTableReference(cursor)}};
  }
  for (const char* word : {"INDEX", "INDEXES", "FORMATTED"})
    RefuseAt(cursor, word, "SHOW INDEX is", "forage needs no index, and keeps none");
  if (cursor.Accept("COMPACTIONS")) return {.kind = kCompactions};
  RefuseAt(cursor, "TRANSACTIONS", "ACID transactions are", "each statement commits by itself");
  RefuseAt(cursor, "MATERIALIZED", "materialized views are");
  for (const char* word : {"LOCKS", "CONF", "GRANT", "ROLE", "ROLES", "CURRENT", "PRINCIPALS"}) {
    RefuseAt(cursor, word, "SHOW " + std::string(word) + " is");
  }
  throw cursor.Unexpected("DATABASES, TABLES, PARTITIONS, COLUMNS, FUNCTIONS or CREATE TABLE");
}

Describe ParseDescribe(TokenCursor& cursor) {
  Describe describe;
  // A table may be named like one of these words.
  const auto accept_before_name = [&](std::string_view word) {
    return cursor.Peek(1).kind != TokenKind::kEnd && !cursor.At(".", 1) && cursor.Accept(word);
  };
  if (accept_before_name("DATABASE") || accept_before_name("SCHEMA")) {
    describe.kind = Describe::Kind::kDatabase;
  } else if (accept_before_name("FUNCTION")) {
    describe.kind = Describe::Kind::kFunction;
  }
  if (cursor.AtName(1) && !cursor.At("PARTITION", 1))
    accept_before_name("PRETTY");  // It only wraps long comments.
  if (accept_before_name("EXTENDED")) {
    describe.detail = Describe::Detail::kExtended;
  } else if (accept_before_name("FORMATTED")) {
    describe.detail = Describe::Detail::kFormatted;
  }
  if (describe.kind == Describe::Kind::kFunction && !cursor.AtEnd()) {
    describe.name = {cursor.Here(), ToLower(cursor.Next().text)};
    if (cursor.Accept(".")) describe.name.text += '.' + cursor.ExpectName("a function's name");
  } else if (describe.kind != Describe::Kind::kTable) {
    describe.name = ParseName(cursor, "a name");
  } else {
    describe.target = ParseTablePart(cursor);
    if (cursor.AtEnd()) return describe;
    do {
      describe.column_path.push_back(ParseColumnPathStep(cursor));
    } while (cursor.Accept("."));
  }
  return describe;
}

}  // namespace forage::hiveql
