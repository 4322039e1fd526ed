#include "iceberg/table/store/iceberg_store.h"

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "hiveql/statements/statement.h"
#include "iceberg/format/known_properties.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/relocate/relocate.h"
#include "iceberg/table/scan/iceberg_scan.h"
#include "iceberg/table/store/iceberg_report.h"
#include "iceberg/table/store/iceberg_write.h"
#include "iceberg/table/upkeep/iceberg_upkeep.h"
#include "iceberg/table/upkeep/registration.h"
#include "iceberg/table/write/table_update.h"
#include "warehouse/iceberg_folders.h"
#include "warehouse/native/folder_rules.h"

namespace forage {
namespace iceberg {
namespace {

void CheckFolderIsFree(Warehouse& warehouse, const hiveql::CreateTable& create,
                       const Table& table) {
  if (warehouse.files().ListDataFiles(table.location).empty()) return;
  if (IsIcebergFolder(warehouse.files(), table.location)) {
    throw ErrorAt(create.name.position,
                  table.location.ToString() + " already holds an Iceberg table",
                  "choose another LOCATION; to register that table, CREATE EXTERNAL TABLE with "
                  "TBLPROPERTIES ('metadata_location'='...')");
  }
  throw ErrorAt(create.name.position, table.location.ToString() + " already holds files",
                "give the table another LOCATION; to use a Hive table's files, ALTER TABLE ... "
                "CONVERT TO ICEBERG");
}

class MetadataStore : public TableStore {
 public:
  const StorageHandler* handler() const override { return &IcebergHandler(); }

  std::unique_ptr<StoreScan> OpenScan(const Settings& settings, FileSystem& files, Catalog& catalog,
                                      const hiveql::QueryScan& scan,
                                      std::vector<Partition> /*partitions*/) const override {
    return OpenIcebergScan(settings, files, catalog, scan);
  }

  Table TableAt(const Settings& settings, FileSystem& files, Catalog& catalog, const Table& table,
                const hiveql::TableVersion& version) const override {
    return IcebergTableAt(settings, files, catalog, table, version);
  }

  TableReport Inspect(Warehouse& warehouse, const Table& table) const override {
    return InspectIcebergTable(warehouse, table);
  }

  void CheckWrite(const StoreContext& context, const TableWrite& write) const override {
    CheckIcebergWrite(context, write);
  }

  std::unique_ptr<StoreWrite> OpenWrite(const StoreContext& context, Transaction& transaction,
                                        TableWrite write, bool /*is_new*/) const override {
    return OpenIcebergWrite(context, transaction, std::move(write));
  }

  void Truncate(Warehouse& warehouse, Transaction& transaction, const Table& table) const override {
    TableUpdate& update = TableUpdate::Of(warehouse, transaction, table);
    update.change().removes_all = true;
    ClearCheckpoints(update);
  }

  void Record(Warehouse& warehouse, Transaction& transaction, const Table& table) const override {
    // The metadata says what else has changed, but only the catalog knows the kind.
    Table before = table;
    before.kind = warehouse.catalog().FindTable(table.name).value_or(table).kind;
    TableUpdate::Of(warehouse, transaction, before).Define(table);
  }

  void AlterColumns(Warehouse& warehouse, Transaction& transaction, const Table& table,
                    const std::map<std::string, std::string>& renames) const override {
    TableUpdate::Of(warehouse, transaction, table).Define(table, {.renames = renames});
  }

  void Define(const hiveql::CreateTable& create, const Table* model, Table& table) const override {
    if (create.is_temporary) {
      throw ErrorAt(create.name.position, "a temporary table cannot be stored by Iceberg",
                    "write STORED AS PARQUET");
    }
    if (model != nullptr && table.partitioning.empty()) table.partitioning = model->partitioning;
    table.properties.merge(table.format.serde_properties);
    MakeIcebergTable(table);
  }

  void Create(const StoreContext& context, Transaction& transaction,
              const hiveql::CreateTable& create, Table& table,
              const std::function<void()>& commit) const override {
    if (DescribeExistingTable(context.warehouse, create, table)) {
      transaction.Change(PutTable{table});
      return commit();
    }
    WarnIfOnlyOnMachine(context, table.location);
    CheckFolderIsFree(context.warehouse, create, table);
    TableUpdate::Of(context.warehouse, transaction, table);
    commit();
  }

  // Its metadata names its files by their whole paths, so they stay where they are.
  void Rename(const StoreContext& /*context*/, Transaction& /*transaction*/, Table& /*table*/,
              const std::function<Path()>& /*new_location*/) const override {}

  void AlterProperties(const StoreContext& /*context*/, const Table& before,
                       Table& after) const override {
    for (const char* name : {kMetadataLocationProperty, kTableTypeProperty, kStorageHandlerProperty,
                             kCommitIdProperty, kCheckpointsProperty}) {
      if (FindProperty(before.properties, name) == FindProperty(after.properties, name)) continue;
      throw Error(
          {.cause = fmt::format("the property {} of an Iceberg table cannot be changed", name)});
    }
    MakeIcebergTable(after);
  }

  std::vector<Path> FoldersToDrop(Warehouse& /*warehouse*/, const FolderGuard& guard,
                                  const Table& table) const override {
    if (!MayCollectGarbage(table.properties)) return {};
    guard.CheckMayDrop(table, table.location);
    return {table.location};
  }

  const TableUpkeep* upkeep() const override { return &IcebergUpkeep(); }

  void FollowMovedHome(Warehouse& warehouse) const override { RelocateTables(warehouse); }

  std::vector<std::string> InternalProperties() const override {
    return {kMetadataLocationProperty, "previous_metadata_location", kTableTypeProperty,
            kCommitIdProperty, kCheckpointsProperty};
  }

  std::string AlternativeTo(NativeOperation operation) const override {
    if (operation == NativeOperation::kLoadData)
      return "use 'forage import FILE TABLE --mode append'";
    return operation == NativeOperation::kAlterStorage ? "copy its rows to a new table" : "";
  }
};

}  // namespace
}  // namespace iceberg

const TableStore& IcebergStore() {
  static const iceberg::MetadataStore kStore;
  return kStore;
}

}  // namespace forage
