#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/bucketing.h"
#include "session/partition_folders.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/whole_folders.h"
#include "storage/disks.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

void CheckMayExchange(const hiveql::ExchangePartition& exchange, const Table& source,
                      const Table& target) {
  if (!HaveSameColumns(source.columns, target.columns) ||
      !HaveSameColumns(source.partition_columns, target.partition_columns)) {
    throw ErrorAt(exchange.source.position,
                  fmt::format("{} and {} differ in their columns", ShownName(source.name),
                              ShownName(target.name)),
                  "give them the same names and types, or move the rows with INSERT");
  }
  const hiveql::PartitionSpec& spec = exchange.target.partition;
  std::set<std::size_t> named;
  for (const hiveql::PartitionTerm& term : spec) {
    const std::size_t column = PartitionColumnOf(source, term.column);
    if (!term.value) throw ErrorAt(term.column.position, term.column.text + " needs a value");
    if (!named.insert(column).second)
      throw ErrorAt(term.column.position, term.column.text + " is named twice");
    if (column < spec.size()) continue;
    throw ErrorAt(term.column.position, "only the last partition columns may be left out",
                  "the table's order is " + Join(ColumnNames(source.partition_columns), ", "));
  }
}

std::vector<Partition> PartitionsToExchange(const SessionState& session,
                                            const hiveql::ExchangePartition& exchange,
                                            const Table& source, const Table& target) {
  const hiveql::Position& position = exchange.target.partition.front().column.position;
  std::vector<Partition> partitions = GetPartitions(session.catalog, source, exchange.target);
  if (partitions.empty()) {
    throw ErrorAt(position, ShownName(source.name) + " has no such partition",
                  "partitions move from the table after WITH TABLE");
  }
  const PartitionFilter filter(target, exchange.target.partition);
  for (const PartitionValues& values : filter.Find(session.catalog, target)) {
    throw ErrorAt(position,
                  fmt::format("{} already has the partition {}", ShownName(target.name),
                              PartitionName(target.partition_columns, values)),
                  "drop it first");
  }
  return partitions;
}

// A folder elsewhere stays where it is.
bool LiesBelowTable(const Table& table, const Path& folder) {
  return folder != table.location && table.location.Contains(folder);
}

void PlanExchangedFolders(const SessionState& session, Transaction& transaction,
                          const Table& source, const Table& target,
                          std::vector<Partition>& partitions) {
  const FolderGuard guard(session.warehouse, {source.name, target.name});
  CheckSparesOtherPartitions(session, source, partitions);
  const Path near_target = transaction.NewStagingFolder(target.location);
  std::set<Path> moved;
  for (Partition& partition : partitions) {
    if (!LiesBelowTable(source, partition.location)) continue;
    guard.CheckMayEmpty(partition.location);
    const bool exists = session.files.Exists(partition.location);
    if (exists && (!transaction.WillExist(partition.location) ||
                   !AreOnOneDisk(session.files, partition.location, near_target))) {
      throw Error({.cause = fmt::format("{} cannot be renamed into {}, as it is on another disk or "
                                        "in the folder of another partition",
                                        partition.location.ToString(), target.location.ToString()),
                   .fix = "move the rows with INSERT, then DROP PARTITION"});
    }
    const Path folder = NewPartition(target, partition.values).location;
    PlanFolderMove(session.ForStores(), transaction, partition.location, folder);
    if (folder != partition.location) moved.insert(partition.location);
    partition.location = folder;
  }
  for (const Path& folder : WithEmptiedParents(session.files, source, moved)) {
    if (!moved.contains(folder) && !folder.Contains(target.location)) transaction.Remove(folder);
  }
}

}  // namespace

void Execute(SessionState& session, const hiveql::ExchangePartition& exchange) {
  Transaction transaction = session.Begin({TableResource(session.Resolve(exchange.target.table)),
                                           TableResource(session.Resolve(exchange.source))});
  const Table target = session.GetPartitionedTable(exchange.target.table);
  const Table source = session.GetPartitionedTable(exchange.source);
  CheckMayExchange(exchange, source, target);
  std::vector<Partition> partitions = PartitionsToExchange(session, exchange, source, target);
  for (const Partition& partition : partitions)
    CheckReadsAlikeIn(session, source, partition, target, partition.format);
  PlanExchangedFolders(session, transaction, source, target, partitions);

  std::set<PartitionValues> gone;
  for (Partition& partition : partitions) {
    if (HashVersionOf(source) != HashVersionOf(target)) partition.bucketing.reset();
    gone.insert(partition.values);
    transaction.Change(DropPartition{source.name, partition.values});
    transaction.Change(PutPartition{target.name, std::move(partition)});
  }
  NoteEdit(session.warehouse.store(), transaction, source.name);
  NoteIfEmptied(session.warehouse, transaction, source, gone);
  transaction.SkipTrash();  // Only empty folders are removed.
  transaction.Commit();
  session.Report(fmt::format("Moved {} from {} to {}", Counted(std::ssize(gone), "partition"),
                             ShownName(source.name), ShownName(target.name)));
}

}  // namespace forage
