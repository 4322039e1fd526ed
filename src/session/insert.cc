#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "session/partition_spec.h"
#include "session/shared_from.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/writes.h"
#include "types/column_lookup.h"

namespace forage {
namespace {

// Neither setting is needed, but a script that sets one gets the check that it asked for.
void CheckDynamicPartitionsAllowed(const SessionState& session, const hiveql::InsertBranch& branch,
                                   const TableWrite& write) {
  if (write.static_partition.size() == write.table.partition_columns.size()) return;
  if (!session.settings.IsTrue("hive.exec.dynamic.partition")) {
    throw ErrorAt(branch.target.table.position, "dynamic partitions have been turned off",
                  "SET hive.exec.dynamic.partition=true");
  }
  if (write.static_partition.empty() &&
      EqualsIgnoreCase(session.settings.Get("hive.exec.dynamic.partition.mode"), "strict")) {
    throw ErrorAt(branch.target.table.position, "strict mode needs a static partition column",
                  "SET hive.exec.dynamic.partition.mode=nonstrict");
  }
  if (branch.if_not_exists) {
    throw ErrorAt(branch.target.table.position, "IF NOT EXISTS needs a static partition");
  }
}

Schema ColumnsGivenBy(const SessionState& session, const hiveql::InsertBranch& branch,
                      const TableWrite& write) {
  Schema all = SinkColumns(write);
  if (branch.columns.empty()) return all;
  const ColumnLookup in_all(all);
  ColumnLookup in_given;
  Schema given;
  for (const hiveql::Name& name : branch.columns) {
    const std::optional<std::size_t> index = in_all.Find(name.text);
    if (!index) {
      throw ErrorAt(name.position,
                    fmt::format("{} has no column {} to fill", ShownName(write.table.name),
                                Quoted(name.text)),
                    NearNameHint(name.text, ColumnNames(all)));
    }
    if (!in_given.Add(name.text)) throw ErrorAt(name.position, name.text + " is named twice");
    given.push_back(all[*index]);
  }
  // The dynamic partition columns that the list leaves out are NULL, unless the query has values
  // for them at its end.
  Schema with_partitions = given;
  for (std::size_t i = write.table.columns.size(); i < all.size(); ++i) {
    if (!in_given.Find(all[i].name)) with_partitions.push_back(all[i]);
  }
  const bool leaves_some_out = with_partitions.size() > given.size() &&
                               ColumnsOfQuery(session, branch.query).size() == given.size();
  return leaves_some_out ? given : with_partitions;
}

std::optional<QueryWrite> PlanTableInsert(const SessionState& session,
                                          const hiveql::InsertBranch& branch) {
  TableWrite write = {
      .table = WithPartitionColumns(session.GetTable(branch.target.table), branch.target.partition),
      .replace = branch.overwrites ? Replace::kWrittenPartitions : Replace::kNothing};
  write.static_partition = StaticPartitionValues(session.catalog, write.table, branch.target);
  CheckDynamicPartitionsAllowed(session, branch, write);
  if (branch.if_not_exists && !write.table.partitioning.empty())
    throw UnsupportedByHandler(write.table, "INSERT ... IF NOT EXISTS");
  if (branch.if_not_exists &&
      session.catalog.FindPartition(write.table.name, write.static_partition)) {
    session.Report("The partition exists, so nothing was written");
    return std::nullopt;
  }
  StoreOf(write.table).CheckWrite(session.ForStores(), write);
  return QueryWrite{&branch.query, write, ColumnsGivenBy(session, branch, write)};
}

QueryWrite PlanDirectoryInsert(const SessionState& session, const hiveql::InsertBranch& branch) {
  Table table = {.kind = TableKind::kExternal,
                 .columns = WithVoidAsString(ColumnsOfQuery(session, branch.query)),
                 .format = StorageFormat::Of(FileFormat::kText),
                 .location = ResolvePath(*branch.directory)};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    table.columns[i].name = fmt::format("_col{}", i);
  }
  ApplyStorageClause(branch.storage, table.format);
  ApplyRcFileSetting(session, branch.storage, table.format);
  FitColumnsToFormat(table.format, table.columns);
  if (const auto entry = session.files.Stat(table.location); entry && !entry->is_folder) {
    throw ErrorAt(branch.directory->position, table.location.ToString() + " is a file",
                  "give a folder; the rows go into files in it");
  }
  FolderGuard(session.warehouse, {}).CheckMayReplaceDirectory(table.location);
  return {&branch.query,
          {.table = table, .replace = Replace::kWholeTable, .is_plain_folder = true},
          table.columns};
}

std::vector<Resource> ResourcesOfInsert(const SessionState& session, const hiveql::Insert& insert) {
  std::vector<Resource> resources;
  for (const hiveql::InsertBranch& branch : insert.branches) {
    if (!branch.directory) {
      resources.push_back(TableResource(session.Resolve(branch.target.table)));
      continue;
    }
    const Path folder = ResolvePath(*branch.directory);
    resources.push_back(FolderResource(folder));
    std::ranges::copy(FolderGuard(session.warehouse, {}).TablesHolding(folder),
                      std::back_inserter(resources));
  }
  return resources;
}

}  // namespace

void Execute(SessionState& session, const hiveql::Insert& insert) {
  const SharedFrom shared(session, insert);
  Transaction transaction = session.Begin(ResourcesOfInsert(session, insert));
  std::vector<QueryWrite> writes;
  for (const hiveql::InsertBranch& branch : shared.branches()) {
    if (branch.directory) {
      writes.push_back(PlanDirectoryInsert(session, branch));
    } else if (auto write = PlanTableInsert(session, branch)) {
      writes.push_back(*std::move(write));
    }
  }
  if (!writes.empty()) WriteAndCommit(session, transaction, writes);
}

}  // namespace forage
