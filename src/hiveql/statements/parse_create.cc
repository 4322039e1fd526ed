#include <utility>

#include "catalog/avro_table.h"
#include "catalog/iceberg_table.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/statements/parse_buckets.h"
#include "hiveql/statements/parse_function.h"
#include "hiveql/statements/parse_hints.h"
#include "hiveql/statements/parse_spark.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

void RefuseUnsupportedObjects(const TokenCursor& cursor) {
  RefuseAt(cursor, "MACRO", "permanent macros are", "write TEMPORARY MACRO");
  RefuseAt(cursor, "MATERIALIZED", "materialized views are", "use CREATE TABLE ... AS SELECT");
  RefuseAt(cursor, "ROLE", "roles are");
}

CreateMacro ParseCreateMacro(TokenCursor& cursor) {
  CreateMacro create = {.name = ParseName(cursor, "a macro's name")};
  if (!cursor.Accept("( )")) create.parameters = ParseColumnDefinitions(cursor);
  const Position start = cursor.Here();
  create.body = ParseExpression(cursor);
  create.body_text = cursor.TextSince(start);
  return create;
}

CreateDatabase ParseCreateDatabase(TokenCursor& cursor) {
  CreateDatabase create;
  create.if_not_exists = cursor.Accept("IF NOT EXISTS");
  create.name = ParseName(cursor, "a database name");
  if (cursor.Accept("COMMENT")) create.comment = cursor.ExpectString("a comment in quotes");
  create.location = ParseLocation(cursor);
  if (cursor.Accept("WITH DBPROPERTIES")) create.properties = ParseProperties(cursor);
  return create;
}

void ParseTableComment(TokenCursor& cursor, Properties& properties) {
  if (cursor.Accept("COMMENT")) properties["comment"] = cursor.ExpectString("a comment in quotes");
}

void ParseTableProperties(TokenCursor& cursor, Properties& properties) {
  if (cursor.Accept("TBLPROPERTIES")) properties.merge(ParseProperties(cursor));
}

void ParseCreateTable(TokenCursor& cursor, CreateTable& create) {
  create.if_not_exists = cursor.Accept("IF NOT EXISTS");
  create.name = ParseTableReference(cursor);
  if (cursor.Accept("LIKE")) {
    create.like = ParseTableReference(cursor);
  } else {
    if (cursor.At("(") && !AtQuery(cursor)) create.columns = ParseColumnDefinitions(cursor);
    if (cursor.Accept("USING")) return ParseSparkTable(cursor, create);
    ParseTableComment(cursor, create.properties);
    if (cursor.Accept("PARTITIONED BY SPEC")) {
      create.partitioning = ParsePartitioning(cursor);
    } else if (cursor.Accept("PARTITIONED BY")) {
      ParsePartitionColumns(cursor, create);
    }
    if (cursor.Accept("CLUSTERED BY")) create.bucketing = ParseBucketing(cursor);
    AcceptSkew(cursor);
  }
  create.storage = ParseStorage(cursor);
  create.location = ParseLocation(cursor);
  ParseTableProperties(cursor, create.properties);
  if (!create.like) ParseTableQuery(cursor, create);
}

CreateView ParseCreateView(TokenCursor& cursor, bool replaces) {
  CreateView create = {.is_temporary = cursor.Accept("TEMPORARY") || cursor.Accept("TEMP"),
                       .replaces = replaces};
  cursor.Expect("VIEW");
  create.if_not_exists = !replaces && cursor.Accept("IF NOT EXISTS");
  create.name = ParseTableReference(cursor);
  if (cursor.Accept("(")) {
    do {
      Column column = {.name = cursor.ExpectName("a column name")};
      if (cursor.Accept("COMMENT")) column.comment = cursor.ExpectString("a comment in quotes");
      create.columns.push_back(std::move(column));
    } while (cursor.Accept(","));
    cursor.Expect(")");
  }
  RefuseAt(cursor, "USING", "a view of files is", "create a temporary external table");
  ParseTableComment(cursor, create.properties);
  RefuseAt(cursor, "PARTITIONED ON", "partitioned views are", "remove PARTITIONED ON");
  ParseTableProperties(cursor, create.properties);
  cursor.Expect("AS");
  create.query = ParseQuery(cursor);
  return create;
}

}  // namespace

void ParsePartitionColumns(TokenCursor& cursor, CreateTable& create) {
  if (AtNameList(cursor)) {
    create.partition_names = ParseNameList(cursor);
  } else {
    create.partition_columns = ParseColumnDefinitions(cursor);
  }
}

void ParseTableQuery(TokenCursor& cursor, CreateTable& create) {
  const Position as = cursor.Here();
  if (!cursor.Accept("AS") && !AtQuery(cursor)) {
    // An Iceberg table that exists has its columns in its metadata, and an Avro one in its schema.
    StorageFormat format = create.storage.stored_as.value_or(StorageFormat());
    if (!create.storage.serde.empty()) format.serde = create.storage.serde;
    if (create.columns.empty() && format.serde != IcebergHandler().serde && !IsAvro(format))
      throw cursor.Unexpected("a list of columns, LIKE or AS");
    return;
  }
  if (!create.columns.empty() || !create.partition_columns.empty()) {
    throw ErrorAt(as, "CREATE TABLE ... AS takes its columns and their types from the query",
                  "remove the columns, and write PARTITIONED BY (name) with no type");
  }
  create.query = ParseQuery(cursor);
}

Statement ParseCreate(TokenCursor& cursor) {
  if (AcceptDatabaseWord(cursor)) return ParseCreateDatabase(cursor);
  if (cursor.Accept("INDEX")) return ParseCreateIndex(cursor);
  if (cursor.Accept("TEMPORARY MACRO")) return ParseCreateMacro(cursor);
  RefuseAt(cursor, "OR REPLACE TABLE", "CREATE OR REPLACE TABLE is", "drop the table first");
  const bool replaces = cursor.Accept("OR REPLACE");
  using enum ChangeFunction::Kind;
  if (AtFunctionWords(cursor)) return ParseChangeFunction(cursor, replaces ? kReplace : kCreate);
  if (replaces) return ParseCreateView(cursor, true);
  if (cursor.At("VIEW") || cursor.At("TEMPORARY VIEW") || cursor.At("TEMP VIEW"))
    return ParseCreateView(cursor, false);
  CreateTable create;
  create.is_temporary = cursor.Accept("TEMPORARY");
  if (cursor.Accept("TRANSACTIONAL")) create.properties["transactional"] = "true";
  create.is_external = !cursor.Accept("MANAGED") && cursor.Accept("EXTERNAL");
  RefuseUnsupportedObjects(cursor);
  if (!cursor.Accept("TABLE")) throw cursor.Unexpected("TABLE, VIEW or DATABASE");
  ParseCreateTable(cursor, create);
  return create;
}

Statement ParseDrop(TokenCursor& cursor) {
  if (cursor.Accept("INDEX")) return ParseDropIndex(cursor);
  if (cursor.Accept("TEMPORARY MACRO")) {
    const bool if_exists = cursor.Accept("IF EXISTS");
    return DropMacro{ParseName(cursor, "a macro's name"), if_exists};
  }
  if (AcceptDatabaseWord(cursor)) {
    DropDatabaseStatement drop;
    drop.if_exists = cursor.Accept("IF EXISTS");
    drop.name = ParseName(cursor, "a database name");
    drop.cascade = !cursor.Accept("RESTRICT") && cursor.Accept("CASCADE");
    return drop;
  }
  if (AtFunctionWords(cursor)) return ParseChangeFunction(cursor, ChangeFunction::Kind::kDrop);
  RefuseUnsupportedObjects(cursor);
  DropTableStatement drop;
  drop.is_view = cursor.Accept("VIEW");
  if (!drop.is_view && !cursor.Accept("TABLE")) throw cursor.Unexpected("TABLE, VIEW or DATABASE");
  drop.if_exists = cursor.Accept("IF EXISTS");
  drop.name = ParseTableReference(cursor);
  drop.purges = cursor.Accept("PURGE");
  RefuseAt(cursor, "FOR", "DROP ... FOR REPLICATION is", "remove that clause");
  return drop;
}

}  // namespace forage::hiveql
