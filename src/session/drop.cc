#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/quoting.h"
#include "base/text.h"
#include "session/partition_folders.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/test_mode.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

bool ForgivesMissing(const SessionState& session, bool if_exists) {
  return if_exists || session.settings.IsTrue("hive.exec.drop.ignorenonexistent");
}

std::string NameInSql(const Table& table) {
  const TableName name = UsersName(table.name);
  return QuoteName(name.database) + '.' + QuoteName(name.table);
}

// `start` is an UPDATE or a DELETE, up to its WHERE.
void RunOnPartitions(SessionState& session, const std::string& start, const Table& table,
                     const std::vector<hiveql::PartitionSpec>& specs) {
  const hiveql::Statement change = UnderTestMode(
      session, hiveql::ParseStatement({start + " WHERE " + PartitionsCondition(table, specs)}));
  Execute(session, std::get<hiveql::ChangeRows>(change));
}

void CheckMayTruncate(const Table& table, const hiveql::Position& at, std::string fix) {
  if (IsNativeTable(table) && table.kind == TableKind::kExternal)
    throw ErrorAt(at, "an external table cannot be truncated", std::move(fix));
}

// A table with a partitioning has no partitions apart from their rows. False for other tables.
bool DeletesPartitionsRows(SessionState& session, const hiveql::TableReference& name,
                           const std::vector<hiveql::PartitionSpec>& specs) {
  const Table table = session.GetTable(name);
  if (table.partitioning.empty()) return false;
  RunOnPartitions(session, "DELETE FROM " + NameInSql(table), table, specs);
  return true;
}

}  // namespace

void Execute(SessionState& session, const hiveql::DropMacro& drop) {
  if (session.macros.erase(drop.name.text) > 0) {
    session.Report("Dropped the macro " + drop.name.text);
  } else if (!ForgivesMissing(session, drop.if_exists)) {
    throw ErrorAt(drop.name.position, "there is no macro " + Quoted(drop.name.text));
  }
}

void Execute(SessionState& session, const hiveql::DropTableStatement& drop) {
  Transaction transaction = session.BeginOn(drop.name);
  if (ForgivesMissing(session, drop.if_exists) &&
      !session.catalog.FindTable(session.Resolve(drop.name))) {
    return;
  }
  const Table table = session.GetTableOrView(drop.name);
  if (drop.is_view != (table.kind == TableKind::kView)) {
    if (drop.if_exists) return;
    throw ErrorAt(drop.name.position,
                  ShownName(table.name) + (drop.is_view ? " is a table" : " is a view"),
                  drop.is_view ? "use DROP TABLE" : "use DROP VIEW");
  }
  const FolderGuard guard(session.warehouse, {table.name});
  for (const Path& folder : FoldersToDrop(session, guard, table)) transaction.Remove(folder);
  ClearOffsets(session.warehouse.store(), transaction, table.name);
  ClearBookmark(session.warehouse.store(), transaction, table.name);
  if (drop.purges || HasFlag(table, kAutoPurgeProperty) || HasRowsOutside(table)) {
    transaction.SkipTrash();
  }
  transaction.Change(DropTable{table.name});
  CommitDrops(session, transaction, {table});
  const bool keeps_files = table.kind == TableKind::kExternal && HasFolder(table);
  session.Report("Dropped " + ShownName(table.name) + (keeps_files ? "; its files stay" : ""));
}

void Execute(SessionState& session, const hiveql::DropPartitions& drop) {
  if (DeletesPartitionsRows(session, drop.name, drop.partitions)) return;
  Transaction transaction = session.BeginOn(drop.name);
  const Table table = session.GetPartitionedTable(drop.name);
  std::vector<PartitionValues> chosen;
  for (const hiveql::PartitionSpec& spec : drop.partitions) {
    std::ranges::move(PartitionFilter(table, spec).Find(session.catalog, table),
                      std::back_inserter(chosen));
    if (!ForgivesMissing(session, drop.if_exists)) {
      GetPartitions(session.catalog, table, {drop.name, spec});
    }
  }
  const std::vector<Partition> partitions = session.catalog.FindPartitions(table.name, chosen);

  if (table.kind == TableKind::kManaged) {
    const FolderGuard guard(session.warehouse, {table.name});
    CheckSparesOtherPartitions(session, table, partitions);
    std::set<Path> folders;
    for (const Partition& partition : partitions) {
      guard.CheckMayDrop(table, partition.location);
      folders.insert(partition.location);
    }
    folders = WithEmptiedParents(session.files, table, folders);
    if (folders.size() > 1) transaction.NewStagingFolder(table.location);  // One for them all.
    for (const Path& folder : folders) transaction.Remove(folder);
  }
  std::set<std::vector<std::string>> dropped;
  for (const Partition& partition : partitions) {
    transaction.Change(DropPartition{table.name, partition.values});
    dropped.insert(partition.values);
  }
  if (!dropped.empty()) {
    NoteEdit(session.warehouse.store(), transaction, table.name);
    NoteIfEmptied(session.warehouse, transaction, table, dropped);
  }
  if (drop.purges || HasFlag(table, kAutoPurgeProperty)) transaction.SkipTrash();
  transaction.Commit();
  session.Report(fmt::format("Dropped {} of {}", Counted(std::ssize(partitions), "partition"),
                             ShownName(table.name)));
}

void Execute(SessionState& session, const hiveql::Truncate& truncate) {
  const auto& [name, spec] = truncate.target;
  if (!spec.empty() && DeletesPartitionsRows(session, name, {spec})) return;
  Transaction transaction = session.BeginOn(name);
  Table table = session.GetTable(name);
  if (!IsNativeTable(table)) {
    if (!spec.empty()) session.GetPartitionedTable(name);  // It throws.
    StoreOf(table).Truncate(session.warehouse, transaction, table);
    transaction.Commit();
    return session.Report("Truncated " + ShownName(table.name));
  }
  CheckMayTruncate(table, name.position, "remove its files with dfs -rm, or use INSERT OVERWRITE");
  const FolderGuard guard(session.warehouse, {table.name});
  std::vector<Partition> partitions = GetPartitions(session.catalog, table, truncate.target);
  CheckSparesOtherPartitions(session, table, partitions);
  // One staging folder takes all the old files, or else each partition would get its own.
  if (!partitions.empty()) transaction.NewStagingFolder(table.location);
  for (Partition& partition : partitions) {
    guard.CheckMayEmpty(partition.location);
    transaction.Empty(partition.location);
    partition.statistics = Statistics();
    transaction.Change(PutPartition{table.name, partition});
  }
  if (table.partition_columns.empty()) {
    guard.CheckMayEmpty(table.location);
    transaction.Empty(table.location);
    table.statistics = Statistics();
    transaction.Change(PutTable{table});
  }
  if (truncate.target.partition.empty()) {
    ClearBookmark(session.warehouse.store(), transaction, table.name);
    ClearOffsets(session.warehouse.store(), transaction, table.name);
  } else {
    NoteEdit(session.warehouse.store(), transaction, table.name);
    NoteIfEmptied(session.warehouse, transaction, table);
  }
  if (HasFlag(table, kAutoPurgeProperty)) transaction.SkipTrash();
  transaction.Commit();
  session.Report("Truncated " + ShownName(table.name));
}

void Execute(SessionState& session, const hiveql::TruncateColumns& truncate) {
  const auto& [name, spec] = truncate.target;
  const Table table = session.GetTable(name);
  CheckMayTruncate(table, name.position, "set the columns to NULL with UPDATE");
  // It refuses a partition that is missing.
  if (table.partitioning.empty() && !spec.empty())
    GetPartitions(session.catalog, table, truncate.target);
  std::vector<std::string> assignments;
  assignments.reserve(truncate.columns.size());
  for (const auto& [position, column] : truncate.columns) {
    if (FindColumn(table.partition_columns, column))
      throw ErrorAt(position, "the partition column " + Quoted(column) + " cannot be truncated");
    ColumnNamed(table, table.columns, {position, column});
    assignments.push_back(QuoteName(column) + " = NULL");
  }
  RunOnPartitions(session,
                  fmt::format("UPDATE {} SET {}", NameInSql(table), Join(assignments, ", ")), table,
                  {spec});
}

}  // namespace forage
