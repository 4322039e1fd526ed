#include <utility>

#include "hiveql/statements/clauses.h"
#include "hiveql/statements/parse_buckets.h"
#include "hiveql/statements/parse_hints.h"
#include "hiveql/statements/parse_maintain.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

AlterDatabase ParseAlterDatabase(TokenCursor& cursor) {
  AlterDatabase alter = {.name = ParseName(cursor, "a database name")};
  cursor.Expect("SET");
  RefuseAt(cursor, "OWNER", "owners are");
  alter.location = ParseLocation(cursor);
  if (!alter.location) {
    cursor.Expect("DBPROPERTIES");
    alter.properties = ParseProperties(cursor);
  }
  return alter;
}

AlterColumns ParseAlterColumns(TokenCursor& cursor, TablePart target, AlterColumns::Kind kind) {
  AlterColumns alter = {.target = std::move(target), .kind = kind};
  if (kind == AlterColumns::Kind::kChange) {
    cursor.Accept("COLUMN");
    alter.old_name = ParseName(cursor, "a column name");
    Column column = {.name = cursor.ExpectName("the column's new name")};
    column.type = ParseType(cursor);
    SkipColumnConstraints(cursor);
    alter.keeps_comment = !cursor.Accept("COMMENT");
    if (!alter.keeps_comment) column.comment = cursor.ExpectString("a comment in quotes");
    alter.columns = {column};
    alter.first = cursor.Accept("FIRST");
    if (!alter.first && cursor.Accept("AFTER")) alter.after = ParseName(cursor, "a column name");
  } else {
    alter.columns = ParseColumnDefinitions(cursor);
  }
  alter.cascade = !cursor.Accept("RESTRICT") && cursor.Accept("CASCADE");
  return alter;
}

AlterColumns ParseDropColumn(TokenCursor& cursor, const TableReference& name) {
  AlterColumns alter = {.target = {name}, .kind = AlterColumns::Kind::kDrop};
  alter.if_exists = cursor.Accept("IF EXISTS");
  alter.old_name = ParseName(cursor, "a column name");
  alter.cascade = !cursor.Accept("RESTRICT") && cursor.Accept("CASCADE");
  return alter;
}

AlterColumns ParseRenameColumn(TokenCursor& cursor, const TableReference& name) {
  AlterColumns alter = {.target = {name}, .kind = AlterColumns::Kind::kChange};
  alter.keeps_type = alter.keeps_comment = true;
  alter.old_name = ParseName(cursor, "a column name");
  cursor.Expect("TO");
  alter.columns = {{.name = cursor.ExpectName("the column's new name")}};
  return alter;
}

AlterStorage ParseAlterStorage(TokenCursor& cursor, TablePart target) {
  AlterStorage alter = {.target = std::move(target), .storage = {.position = cursor.Here()}};
  if (cursor.Accept("SERDEPROPERTIES")) {
    alter.storage.serde_properties = ParseProperties(cursor);
  } else if (cursor.Accept("SERDE")) {
    ParseSerde(cursor, alter.storage);
  } else if (cursor.Accept("FILEFORMAT")) {
    alter.storage.stored_as = ParseFileFormat(cursor);
  } else if (cursor.Accept("LOCATION")) {
    alter.location = ParsePath(cursor);
  } else if (alter.target.partition.empty() && cursor.Accept("PARTITION SPEC")) {
    alter.partitioning = ParsePartitioning(cursor);
  } else {
    throw cursor.Unexpected("TBLPROPERTIES, LOCATION, SERDE, SERDEPROPERTIES or FILEFORMAT");
  }
  return alter;
}

AlterProperties ParseUnset(TokenCursor& cursor, const TableReference& name) {
  AlterProperties alter = {.name = name, .if_exists = cursor.Accept("IF EXISTS")};
  cursor.Expect("(");
  do {
    alter.unset.push_back({cursor.Here(), cursor.ExpectString("a property's name in quotes")});
    if (cursor.Accept("=")) cursor.ExpectString("a value in quotes");  // Hive ignores it too.
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return alter;
}

PartitionSpec ExpectPartitionSpec(TokenCursor& cursor, bool takes_comparisons = false) {
  PartitionSpec spec = ParsePartitionSpec(cursor, takes_comparisons);
  if (spec.empty()) throw cursor.Unexpected("PARTITION (...)");
  return spec;
}

AddPartitions ParseAddPartitions(TokenCursor& cursor, const TableReference& name) {
  AddPartitions add = {.name = name, .if_not_exists = cursor.Accept("IF NOT EXISTS")};
  if (!cursor.At("PARTITION")) throw cursor.Unexpected("COLUMNS (...) or PARTITION (...)");
  do {
    PartitionSpec spec = ExpectPartitionSpec(cursor);
    add.partitions.emplace_back(std::move(spec), ParseLocation(cursor));
  } while (cursor.Accept(",") || cursor.At("PARTITION"));
  return add;
}

DropPartitions ParseDropPartitions(TokenCursor& cursor, const TableReference& name) {
  DropPartitions drop = {.name = name, .if_exists = cursor.Accept("IF EXISTS")};
  do {
    drop.partitions.push_back(ExpectPartitionSpec(cursor, true));
  } while (cursor.Accept(","));
  cursor.Accept("IGNORE PROTECTION");
  drop.purges = cursor.Accept("PURGE");
  RefuseAt(cursor, "FOR", "DROP ... FOR REPLICATION is", "remove that clause");
  return drop;
}

// The changes that apply to views too.
std::optional<Statement> ParseNameOrProperties(TokenCursor& cursor, const TableReference& name) {
  if (cursor.Accept("RENAME TO")) return RenameTable{name, ParseTableReference(cursor)};
  if (cursor.Accept("SET TBLPROPERTIES")) return AlterProperties{name, ParseProperties(cursor)};
  if (cursor.Accept("UNSET TBLPROPERTIES")) return ParseUnset(cursor, name);
  return std::nullopt;
}

std::optional<Statement> ParseWholeTableChange(TokenCursor& cursor, const TableReference& name) {
  if (auto change = ParseNameOrProperties(cursor, name)) return change;
  if (cursor.Accept("DROP COLUMN")) return ParseDropColumn(cursor, name);
  if (cursor.Accept("RENAME COLUMN")) return ParseRenameColumn(cursor, name);
  if (cursor.Accept("ADD")) return ParseAddPartitions(cursor, name);
  if (cursor.Accept("DROP")) return ParseDropPartitions(cursor, name);
  if (cursor.Accept("RECOVER PARTITIONS")) return RepairTable{.name = name, .adds = true};
  if (cursor.Accept("ATTACH PARTITIONS")) {
    return AttachPartitions{
        name, cursor.Accept("LIKE") ? std::optional(ParsePath(cursor)) : std::nullopt};
  }
  if (cursor.Accept("EXCHANGE")) {
    PartitionSpec spec = ExpectPartitionSpec(cursor);
    cursor.Expect("WITH TABLE");
    return ExchangePartition{{name, std::move(spec)}, ParseTableReference(cursor)};
  }
  if (cursor.Accept("PARTITION COLUMN (")) {
    AlterPartitionColumn alter = {name, cursor.Here(), ParseColumnDefinition(cursor)};
    cursor.Expect(")");
    return alter;
  }
  return std::nullopt;
}

Statement ParseAlterTable(TokenCursor& cursor) {
  using enum AlterColumns::Kind;
  const TablePart target = ParseTablePart(cursor);
  if (cursor.Accept("ADD COLUMNS")) return ParseAlterColumns(cursor, target, kAdd);
  if (cursor.Accept("REPLACE COLUMNS")) return ParseAlterColumns(cursor, target, kReplace);
  if (cursor.Accept("CHANGE")) return ParseAlterColumns(cursor, target, kChange);
  if (auto hint = AcceptAlterHint(cursor, target)) return *std::move(hint);
  if (auto buckets = AcceptAlterBuckets(cursor, target)) return *std::move(buckets);
  if (auto maintenance = ParseMaintenance(cursor, target)) return *std::move(maintenance);
  if (target.partition.empty()) {
    if (auto change = ParseWholeTableChange(cursor, target.table)) return *std::move(change);
  } else if (cursor.Accept("RENAME TO")) {
    return RenamePartition{target, ExpectPartitionSpec(cursor)};
  }
  RefuseAt(cursor, "SET OWNER", "owners are");
  RefuseAt(cursor, "UNSET SERDEPROPERTIES", "UNSET SERDEPROPERTIES is", "set their default values");
  if (cursor.Accept("SET")) return ParseAlterStorage(cursor, target);
  RefuseAt(cursor, "ARCHIVE", "Hadoop archives are");
  RefuseAt(cursor, "UNARCHIVE", "Hadoop archives are");
  throw cursor.Unexpected("RENAME TO, ADD, DROP, CHANGE, REPLACE COLUMNS or SET");
}

}  // namespace

Statement ParseAlter(TokenCursor& cursor) {
  if (AcceptDatabaseWord(cursor)) return ParseAlterDatabase(cursor);
  if (cursor.Accept("TABLE")) return ParseAlterTable(cursor);
  if (cursor.Accept("INDEX")) return ParseAlterIndex(cursor);
  RefuseAt(cursor, "MATERIALIZED", "materialized views are");
  if (!cursor.Accept("VIEW")) throw cursor.Unexpected("TABLE, VIEW or DATABASE");
  const TableReference name = ParseTableReference(cursor);
  cursor.Accept("AS");
  if (auto change = ParseNameOrProperties(cursor, name)) return *std::move(change);
  for (const char* word : {"ADD", "DROP"}) RefuseAt(cursor, word, "partitioned views are");
  return CreateView{
      .name = name, .replaces = true, .must_exist = true, .query = ParseQuery(cursor)};
}

}  // namespace forage::hiveql
