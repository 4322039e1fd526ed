#include "warehouse/warehouse.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/rest/rest_catalog.h"
#include "catalog/sqlite_catalog.h"
#include "formats/write/write_memory.h"
#include "storage/open_file_system.h"
#include "warehouse/catalog_binding.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

std::unique_ptr<Catalog> OpenCatalog(const Settings& settings, FileSystem& files,
                                     const Path& warehouse) {
  files.MakeFolders(Path::OnMachine(settings.home.string()));
  if (UsesRestCatalog(settings)) return OpenRestCatalog(settings, files);
  if (!settings.catalog.empty()) return OpenMetastoreCatalog(settings, files);
  return OpenSqliteCatalog(settings.home / kCatalogFileName, warehouse, files);
}

}  // namespace

Warehouse::Warehouse(const Settings& settings) : Warehouse(settings, OpenFileSystem(settings)) {}

Warehouse::Warehouse(const Settings& settings, std::unique_ptr<FileSystem> files)
    : settings_(settings),
      root_(Path::Parse(settings.warehouse)),
      files_(std::move(files)),
      catalog_(OpenCatalog(settings_, *files_, root_)),
      store_{*files_,
             *catalog_,
             catalog_->ControlFolder(),
             settings.lock_timeout,
             settings.trash_hours,
             [this] { return OpenCatalog(settings_, *files_, root_); }} {
  WriteMemory::SetLimit(MemoryLimitBytes(settings));
  if (catalog_->IsShared() && !catalog_->HoldsOnlyIceberg() &&
      !settings_.origins.contains("warehouse")) {
    root_ = catalog_->GetDatabase(kDefaultDatabase).location;
    settings_.warehouse = root_.ToString();
  }
  CheckCatalogBelongs(settings_, store_);
  Recover(store_, {});
  for (const TableStore* store : TableStores()) store->FollowMovedHome(*this);
}

Warehouse::Warehouse(const Warehouse& present, const ReadSnapshot& snapshot)
    : settings_(present.settings_),
      root_(present.root_),
      store_(present.store_.With(snapshot.files(), snapshot.catalog())) {}

Path Warehouse::DefaultLocation(std::string_view database) const {
  return database == kDefaultDatabase ? root_ : root_ / fmt::format("{}.db", database);
}

Path Warehouse::DefaultLocation(const Database& database, std::string_view table) {
  if (!database.foreign_location.empty()) {
    throw Error(
        {.cause = fmt::format("the database {} lies at {}, which is not on forage's file system",
                              database.name, Quoted(database.foreign_location)),
         .fix = "use another database, or point the setting filesystem at that one"});
  }
  return database.location / ReplaceAll(table, "/", "-47-");  // As Hive names the folder.
}

}  // namespace forage
