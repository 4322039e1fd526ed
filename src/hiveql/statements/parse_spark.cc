#include "hiveql/statements/parse_spark.h"

#include "catalog/iceberg_table.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kCacheReport = "forage keeps no cache of tables";

// Spark's text formats quote and spell values otherwise than Hive's, so they are not among these.
StorageFormat ParseProvider(TokenCursor& cursor) {
  if (cursor.Accept("ICEBERG")) return {.serde = IcebergHandler().serde};
  if (cursor.Accept("PARQUET")) return StorageFormat::Of(FileFormat::kParquet);
  if (cursor.Accept("ORC")) return StorageFormat::Of(FileFormat::kOrc);
  throw ErrorAt(cursor.Here(), "this format is not supported after USING",
                "use ICEBERG, PARQUET or ORC, or write ROW FORMAT and STORED AS");
}

bool AcceptSparkClause(TokenCursor& cursor, CreateTable& create) {
  RefuseAt(cursor, "OPTIONS", "Spark's OPTIONS are", "write LOCATION and TBLPROPERTIES");
  RefuseAt(cursor, "CLUSTERED BY", "Spark's buckets are", "write STORED AS for Hive's buckets");
  if (cursor.Accept("PARTITIONED BY")) {
    const bool is_iceberg = create.storage.stored_as.value().serde == IcebergHandler().serde;
    if (is_iceberg && (AtNameList(cursor) || cursor.At("(", 2))) {
      create.partitioning = ParsePartitioning(cursor);
    } else {
      ParsePartitionColumns(cursor, create);
    }
  } else if (cursor.Accept("COMMENT")) {
    create.properties["comment"] = cursor.ExpectString("a comment in quotes");
  } else if (cursor.Accept("TBLPROPERTIES")) {
    create.properties.merge(ParseProperties(cursor));
  } else if (cursor.Accept("LOCATION")) {
    create.location = ParsePath(cursor);
    // Spark keeps the files of such a table when it is dropped.
    create.is_external = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void ParseSparkTable(TokenCursor& cursor, CreateTable& create) {
  create.storage = {.position = cursor.Here(), .stored_as = ParseProvider(cursor)};
  while (AcceptSparkClause(cursor, create)) {
  }
  ParseTableQuery(cursor, create);
}

Statement ParseCache(TokenCursor& cursor) {
  cursor.Accept("LAZY");
  cursor.Expect("TABLE");
  const TableReference name = ParseTableReference(cursor);
  if (cursor.Accept("OPTIONS")) ParseProperties(cursor);  // They only say where Spark keeps it.
  if (cursor.AtEnd()) return PlannerHint{.target = {name}, .report = std::string(kCacheReport)};
  cursor.Accept("AS");
  return CreateTable{.name = name,
                     .is_temporary = true,
                     .storage = {.stored_as = StorageFormat::Of(FileFormat::kOrc)},
                     .query = ParseQuery(cursor)};
}

PlannerHint ParseUncache(TokenCursor& cursor) {
  cursor.Expect("TABLE");
  cursor.Accept("IF EXISTS");
  return {.target = {ParseTableReference(cursor)},
          .report = std::string(kCacheReport),
          .needs_table = false};
}

}  // namespace forage::hiveql
