#include "commit/read_snapshot.h"

#include "catalog/storage_handler.h"
#include "commit/missed_commits.h"
#include "commit/receipts.h"
#include "commit/snapshot_catalog.h"
#include "commit/snapshot_files.h"

namespace forage {
namespace {

std::vector<Path> LookUpFolder(Catalog& catalog, const TableName& name) {
  const std::optional<Table> table = catalog.FindTable(name);
  return table ? FolderOf(*table) : std::vector<Path>();
}

}  // namespace

std::vector<Path> FolderOf(const Table& table) {
  if (!HasFolder(table)) return {};
  return {table.location};
}

ReadSnapshot::ReadSnapshot(const Store& store, const std::vector<Resource>& resources,
                           const std::vector<Path>& folders)
    : missed_(std::make_unique<MissedCommits>(
          store, resources, Footprint::OfReader(store.files, resources, folders))),
      files_(OpenSnapshotFiles(store.files, *missed_, folders)),
      catalog_(OpenSnapshotCatalog(store.catalog, *missed_)) {
  store.receipts->NoteRead(resources);
}

ReadSnapshot::ReadSnapshot(const Store& store, const TableName& table)
    : ReadSnapshot(store, {TableResource(table)}, LookUpFolder(store.catalog, table)) {}

ReadSnapshot::~ReadSnapshot() = default;

}  // namespace forage
