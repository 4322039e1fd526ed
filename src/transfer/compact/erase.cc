#include "transfer/compact/erase.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/sqlite_catalog.h"
#include "catalog/sqlite_file.h"
#include "commit/readers.h"
#include "commit/receipts.h"
#include "formats/read/file_reader.h"
#include "warehouse/folder_guard.h"
#include "warehouse/key_index_folder.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/rewrite/hidden_values.h"

namespace forage {
namespace {

std::vector<TableName> TablesOfEntry(const TrashEntry& entry) {
  std::vector<TableName> tables;
  for (const Resource& resource : entry.resources) {
    if (resource.find(' ') == std::string::npos) tables.push_back(TableName::Parse(resource));
  }
  return tables;
}

// An item keeps the name that its table had then.
bool MayBeOfRenamedTable(Catalog& catalog, const TrashEntry& entry,
                         const std::vector<TrashEntry>& trash) {
  return std::ranges::any_of(TablesOfEntry(entry), [&](const TableName& name) {
    const auto drops_it = [&](const TrashEntry& each) {
      return std::ranges::count(each.dropped, TableResource(name)) > 0;
    };
    return !IsTemporaryDatabase(name.database) && std::ranges::none_of(trash, drops_it) &&
           !std::ranges::binary_search(catalog.TablesStartingWith(name.database, name.table),
                                       name.table);
  });
}

void PurgeTrashOf(Warehouse& warehouse, const Table& table, EraseSummary& summary) {
  ExpireTrash(warehouse.store());
  const std::vector<TrashEntry> trash = ListTrash(warehouse.store());
  std::vector<TrashEntry> purged;
  for (const TrashEntry& entry : trash) {
    const std::vector<TableName> tables = TablesOfEntry(entry);
    const bool is_about_it = std::ranges::count(tables, table.name) > 0 ||
                             std::ranges::any_of(entry.removed, [&](const Path& path) {
                               return table.location.Contains(path);
                             });
    if (is_about_it && tables.size() <= 1) {
      purged.push_back(entry);
    } else if (is_about_it || MayBeOfRenamedTable(warehouse.catalog(), entry, trash)) {
      summary.obstacles.push_back(fmt::format(
          "the trash holds {}, {}; 'forage restore {} --purge' deletes that",
          DescribeEntry(warehouse.store(), entry),
          is_about_it ? "together with this table's" : "which may be this table's former name",
          ShortId(entry)));
    }
  }
  PurgeTrash(warehouse.store(), purged);
  summary.trash_items_removed = std::ssize(purged);
}

// A Hive table's files keep the columns that it drops, and an external one's partitions stay too.
std::optional<std::string> FindValuesOutOfSight(Warehouse& warehouse, const Table& table) {
  const ChangingTable rows = {warehouse, table, table, PartitionsOrWhole(warehouse, table)};
  std::set<Path> held;
  for (const HeldFile& file : ListHeldFiles(rows)) {
    ThrowIfCancelled();
    held.insert(file.info.path);
    if (const std::optional<std::string> what = FindUndeclared(rows, file, nullptr)) {
      return fmt::format(
          "{} holds {}, which the table does not show; rewrite the table with "
          "INSERT OVERWRITE from itself",
          Printable(file.info.path.ToString()), *what);
    }
  }
  const FolderGuard guard(warehouse, {table.name});
  for (const FileInfo& file : warehouse.files().ListDataFiles(table.location)) {
    if (!held.contains(file.path) && HoldsRows(file) && guard.TablesHolding(file.path).empty())
      return Printable(file.path.ToString()) + " is in none of the table's partitions; remove it";
  }
  return std::nullopt;
}

// The values of dropped partitions linger in the catalog's free pages, and in the receipts of
// ended runs until something lists those.
void ForgetDroppedPartitions(Warehouse& warehouse) {
  warehouse.store().receipts->ListUnsettled(warehouse.store());
  const std::filesystem::path catalog = warehouse.settings().home / kCatalogFileName;
  if (exists(catalog)) SqliteFile(catalog.string()).RunScript("VACUUM");
}

// A query keeps the files that were there when it began. Most end soon.
bool AwaitNoReaders(const Store& store, const Path& folder) {
  constexpr int kLooksMax = 30;
  for (int look = 0; look < kLooksMax; ++look) {
    const bool is_free = !HasReaders(store, {folder});
    SweepReaders(store);
    if (is_free) return true;
    SleepUnlessCancelled(std::chrono::milliseconds(100));
  }
  return false;
}

}  // namespace

EraseSummary EraseOldValues(Warehouse& warehouse, const CompactRequest& request) {
  const Table table = warehouse.catalog().GetTable(request.table);
  if (table.kind == TableKind::kView)
    throw Error({.cause = ShownName(table.name) + " is a view, and holds no values"});
  const TableUpkeep* upkeep = StoreOf(table).upkeep();
  if (upkeep == nullptr && HandlerOf(table) != nullptr)
    throw UnsupportedByHandler(table, "erasing old values");
  EraseSummary summary = upkeep != nullptr ? upkeep->Erase(warehouse, request) : EraseSummary();
  {
    const Transaction lock(warehouse.store(), {TableResource(table.name)},
                           {.description = "forage compact --erase " + ShownName(table.name)});
    RemoveKeyIndex(warehouse.settings(), table);
    if (upkeep == nullptr && !request.force) {
      if (const std::optional<std::string> kept = FindValuesOutOfSight(warehouse, table))
        summary.obstacles.push_back(*kept + ", or add --force if that may stay");
    }
  }
  PurgeTrashOf(warehouse, table, summary);
  ForgetDroppedPartitions(warehouse);
  if (!AwaitNoReaders(warehouse.store(), table.location))
    summary.obstacles.emplace_back("a running query keeps old files; run this again when it ends");
  return summary;
}

}  // namespace forage
