#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/iceberg_table.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/key_index_folder.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

Path Relocated(const Path& path, const Path& old_folder, const Path& new_folder) {
  if (!old_folder.Contains(path)) return path;
  return new_folder / path.absolute().substr(old_folder.absolute().size());
}

// A change in how lines are read may change their number.
void ForgetRowCounts(const SessionState& session, Transaction& transaction, Table& table) {
  table.statistics.reset();
  for (Partition& partition : session.catalog.ListPartitions(table.name)) {
    if (!std::exchange(partition.statistics, std::nullopt)) continue;
    transaction.Change(PutPartition{table.name, partition});
  }
}

// Scripts change the SerDe and the file format in two statements, so the first may leave a
// mismatch.
void AlterFormat(const SessionState& session, const hiveql::StorageClause& clause,
                 StorageFormat& format) {
  ApplyStorageClause(clause, format, /*may_mismatch=*/!clause.stored_as);
  ApplyRcFileSetting(session, clause, format);
  try {
    format.Kind();
  } catch (const Error& error) {
    session.output.Warn(error.text().cause +
                        ", so reads and writes fail until SET FILEFORMAT changes it");
  }
}

}  // namespace

void Execute(SessionState& session, const hiveql::RenameTable& rename) {
  const TableName old_name = session.Resolve(rename.name);
  TableName new_name = session.Qualify(rename.new_name);
  const hiveql::Name new_database_name = {rename.new_name.position, new_name.database};
  std::optional<Database> hidden;
  if (IsTemporaryDatabase(old_name.database)) {
    hidden = session.temporary_tables.DatabaseFor(new_name.database);
    new_name.database = hidden->name;
  }
  Transaction transaction = session.Begin(
      {TableResource(old_name), TableResource(new_name), DatabaseResource(new_name.database)});

  Table table = session.GetTableOrView(rename.name);
  const Database new_database = hidden.value_or(session.GetDatabase(new_database_name));
  CheckTableName(new_name.table);
  if (session.catalog.FindTable(new_name)) {
    throw ErrorAt(rename.new_name.position, ShownName(new_name) + " already exists");
  }
  const Path old_location = table.location;
  RemoveKeyIndex(session.warehouse.settings(), table);
  StoreOf(table).Rename(session.ForStores(), transaction, table, [&] {
    return NewTableLocation(session.files, new_database, new_name.table);
  });
  table.name = new_name;
  if (hidden) transaction.Change(PutDatabase{*hidden});
  transaction.Change(PutTable{
      .table = table, .renames = IsIceberg(table) ? std::optional(old_name) : std::nullopt});
  for (Partition& partition : session.catalog.ListPartitions(old_name)) {
    partition.location = Relocated(partition.location, old_location, table.location);
    transaction.Change(PutPartition{new_name, partition});
  }
  transaction.Change(DropTable{old_name});
  RenameBookmark(session.warehouse.store(), transaction, old_name, new_name);
  transaction.Commit();
  session.Report(fmt::format("Renamed {} to {}", ShownName(old_name), ShownName(new_name)));
}

void Execute(SessionState& session, const hiveql::AlterProperties& alter) {
  // Hive's older way to say CONVERT TO ICEBERG.
  if (FindProperty(alter.set, kStorageHandlerProperty) == IcebergHandler().class_name &&
      HandlerOf(session.GetTableOrView(alter.name)) == nullptr) {
    return Execute(session, hiveql::MaintainTable{.kind = hiveql::MaintainTable::Kind::kConvert,
                                                  .target = {alter.name},
                                                  .properties = alter.set});
  }
  Transaction transaction = session.BeginOn(alter.name);
  Table table = session.GetTableOrView(alter.name);
  const Table before = table;
  for (const auto& [name, value] : alter.set) table.properties[name] = value;
  for (const hiveql::Name& name : alter.unset) {
    if (name.text == "EXTERNAL" && table.kind == TableKind::kExternal) {
      table.kind = TableKind::kManaged;
    } else if (table.properties.erase(name.text) == 0 && !alter.if_exists) {
      throw ErrorAt(name.position, ShownName(table.name) + " has no property " + Quoted(name.text),
                    "add IF EXISTS after TBLPROPERTIES");
    }
  }
  ApplyExternalProperty(table);
  StoreOf(before).AlterProperties(session.ForStores(), before, table);
  TakeAvroColumns(session.files, table);
  CheckTableDefinition(table);
  CheckMayBeTransactional(session, table);
  for (const char* name : {"skip.header.line.count", "skip.footer.line.count"}) {
    if (FindProperty(table.properties, name) == FindProperty(before.properties, name)) continue;
    ForgetRowCounts(session, transaction, table);
  }
  if (table.bucketing && alter.set.contains(kBucketingVersionProperty))
    CheckBucketing(table, *table.bucketing);
  FitBucketsToChange(session.ForStores(), transaction, before, table);
  StoreOf(table).Record(session.warehouse, transaction, table);
  transaction.Commit();
  session.Report("Altered " + ShownName(table.name));
}

void Execute(SessionState& session, const hiveql::AlterStorage& alter) {
  Transaction transaction = session.BeginOn(alter.target.table);
  Table table = session.GetTable(alter.target.table);
  if (!alter.partitioning) CheckSupported(table, NativeOperation::kAlterStorage);
  if (alter.partitioning) {
    table.partitioning = *alter.partitioning;
    CheckMayHavePartitioning(table, alter.storage.position);
    StoreOf(table).Record(session.warehouse, transaction, table);
  } else if (alter.target.partition.empty()) {
    AlterFormat(session, alter.storage, table.format);
    FitColumnsToFormat(table.format, table.columns);
    TakeAvroColumns(session.files, table);
    if (alter.location) PlaceTable(session.ForStores(), table, ResolvePath(*alter.location));
    CheckTableDefinition(table);
    RecordParquetTimes(session.warehouse, table);
    table.statistics.reset();
    CheckAdoptedBuckets(session.ForStores(), table);
    transaction.Change(PutTable{table});
  } else {
    Partition partition = GetNamedPartition(session.catalog, table, alter.target);
    AlterFormat(session, alter.storage, partition.format);
    if (alter.location) {
      partition.location = ResolvePath(*alter.location);
      WarnIfOnlyOnMachine(session.ForStores(), partition.location);
    }
    partition.statistics.reset();
    CheckAdoptedBuckets(session.warehouse, table, partition);
    transaction.Change(PutPartition{table.name, partition});
  }
  transaction.Commit();
  session.Report("Altered " + ShownName(table.name));
}

void Execute(SessionState& session, const hiveql::PlannerHint& hint) {
  if (hint.needs_table) {
    const Table table = session.GetTable(hint.target.table);
    if (!hint.target.partition.empty()) GetPartitions(session.catalog, table, hint.target);
    const Schema columns = AllColumns(table);
    for (const hiveql::Name& name : hint.columns) ColumnNamed(table, columns, name);
  }
  session.Report(hint.report);
}

void Execute(SessionState& session, const hiveql::AddPartitions& add) {
  Transaction transaction = session.BeginOn(add.name);
  const Table table = session.GetPartitionedTable(add.name);
  std::vector<PartitionValues> wanted;
  wanted.reserve(add.partitions.size());
  const PartitionSpellings spellings(session.catalog, table);
  for (const auto& [spec, location] : add.partitions)
    wanted.push_back(
        spellings.Of(SpelledPartitionValues(table, spec, spec.front().column.position)));
  std::set<PartitionValues> stored;
  for (Partition& partition : session.catalog.FindPartitions(table.name, wanted))
    stored.insert(std::move(partition.values));
  std::set<PartitionValues> added;
  for (const auto& [spec, location] : add.partitions) {
    const hiveql::Position& position = spec.front().column.position;
    Partition partition = NewPartition(table, SpelledPartitionValues(table, spec, position));
    if (stored.contains(spellings.Of(partition.values)) || !added.insert(partition.values).second) {
      if (add.if_not_exists) continue;
      throw ErrorAt(position, "the partition already exists", "write ADD IF NOT EXISTS");
    }
    if (location) {
      const bool is_relative = !location->text.empty() && !location->text.starts_with('/') &&
                               location->text.find(":/") == std::string::npos;
      partition.location = ResolvePath(*location);
      if (is_relative) partition.location = table.location / location->text;
      WarnIfOnlyOnMachine(session.ForStores(), partition.location);
    }
    CheckAdoptedBuckets(session.warehouse, table, partition);
    transaction.MakeFolder(partition.location);
    transaction.Change(PutPartition{table.name, partition});
  }
  transaction.Commit();
  session.Report(fmt::format("Added {} to {}", Counted(std::ssize(added), "partition"),
                             ShownName(table.name)));
}

void Execute(SessionState& session, const hiveql::RenamePartition& rename) {
  Transaction transaction = session.BeginOn(rename.target.table);
  const Table table = session.GetPartitionedTable(rename.target.table);
  Partition partition = GetNamedPartition(session.catalog, table, rename.target);
  const hiveql::Position& position = rename.new_partition.front().column.position;
  const Partition renamed = NewPartition(
      table, NamedPartitionValues(session.catalog, table, rename.new_partition, position));
  if (session.catalog.FindPartition(table.name, renamed.values)) {
    throw ErrorAt(position, "the partition already exists");
  }
  if (table.kind == TableKind::kManaged &&
      partition.location == NewPartition(table, partition.values).location) {
    PlanFolderMove(session.ForStores(), transaction, partition.location, renamed.location);
    partition.location = renamed.location;
  }
  transaction.Change(DropPartition{table.name, std::exchange(partition.values, renamed.values)});
  transaction.Change(PutPartition{table.name, partition});
  transaction.Commit();
  session.Report("Renamed a partition of " + ShownName(table.name));
}

}  // namespace forage
