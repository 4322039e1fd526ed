#include "connectors/hbase/store/hbase_store.h"

#include <fmt/format.h>

#include "connectors/hbase/load/named_cluster.h"
#include "connectors/hbase/store/hbase_scan.h"
#include "connectors/hbase/store/hbase_write.h"
#include "connectors/hbase/store/mapped_table.h"
#include "connectors/hbase/store/table_lifecycle.h"
#include "hiveql/statements/statement.h"

namespace forage::hbase {
namespace {

// The new table gets the same mapping, onto an HBase table of its own.
void TakeMappingOf(const Table& model, Table& table) {
  Properties inherited = model.format.serde_properties;
  inherited.erase(kHBaseNameProperty);
  table.format.serde_properties.merge(inherited);
  for (const char* name : {kMappingProperty, kStorageTypeProperty}) {
    if (const auto value = FindProperty(model.properties, name)) {
      table.properties.try_emplace(name, *value);
    }
  }
}

class MappedTableStore : public TableStore {
 public:
  const StorageHandler* handler() const override { return &handler_; }

  std::unique_ptr<StoreScan> OpenScan(const Settings& settings, FileSystem& /*files*/,
                                      Catalog& /*catalog*/, const hiveql::QueryScan& scan,
                                      std::vector<Partition> /*partitions*/) const override {
    return std::make_unique<HBaseScan>(settings, scan);
  }

  TableReport Inspect(Warehouse& /*warehouse*/, const Table& table) const override {
    TableReport report{.table = table, .is_measured = false};
    report.facts.push_back({"hbase_table", "HBase table", HBaseNameOf(table)});
    return report;
  }

  std::string OutsideName(const Table& table) const override {
    return "HBase's " + HBaseNameOf(table);
  }

  void CheckWrite(const StoreContext& /*context*/, const TableWrite& write) const override {
    if (HasFlag(write.table, "immutable")) {
      throw UnsupportedByHandler(write.table, "'immutable'='true'");
    }
  }

  WriteOrder OrderOfWrites(const StoreContext& context) const override {
    return OrderOfLoads(context);
  }

  std::unique_ptr<StoreWrite> OpenWrite(const StoreContext& context, Transaction& /*transaction*/,
                                        TableWrite write, bool is_new) const override {
    return NewHBaseWrite(context, write, is_new);
  }

  void Define(const hiveql::CreateTable& create, const Table* model, Table& table) const override {
    const auto refuse = [&](std::string_view feature) {
      return ErrorAt(create.name.position, fmt::format("a table in HBase cannot {}", feature));
    };
    if (create.is_temporary) throw refuse("be TEMPORARY");
    if (create.location) throw refuse("have a LOCATION");
    if (!table.partition_columns.empty()) throw refuse("be PARTITIONED");
    if (model != nullptr) TakeMappingOf(*model, table);
    table.properties.erase(kHBaseOwnerProperty);
    // Hive has no default mapping, and looks for one only among the SerDe's properties.
    std::string mapping = ":key";
    for (std::size_t i = 1; i < table.columns.size(); ++i) mapping += fmt::format(",f:q{}", i);
    table.format.serde_properties.try_emplace(
        kMappingProperty, FindProperty(table.properties, kMappingProperty).value_or(mapping));
  }

  void Create(const StoreContext& context, Transaction& transaction,
              const hiveql::CreateTable& create, Table& table,
              const std::function<void()>& commit) const override {
    CreateInHBase(context, table, create.query.has_value(), [&] {
      if (create.query) transaction.Change(PutTable{table});
      commit();
    });
  }

  // HBase's table keeps its name.
  void Rename(const StoreContext& /*context*/, Transaction& /*transaction*/, Table& table,
              const std::function<Path()>& /*new_location*/) const override {
    table.properties.try_emplace(kHBaseNameProperty, HBaseNameOf(table));
  }

  void AlterProperties(const StoreContext& context, const Table& before,
                       Table& after) const override {
    CheckHBaseAlteration(context, before, after);
  }

  // A Metastore makes an empty folder for each table.
  std::vector<Path> FoldersToDrop(Warehouse& warehouse, const FolderGuard& guard,
                                  const Table& table) const override {
    FileSystem& files = warehouse.files();
    const bool has_folder = warehouse.catalog().IsShared() && files.Exists(table.location) &&
                            files.List(table.location).empty() &&
                            !guard.ObstacleToDropping(table, table.location);
    return has_folder ? std::vector{table.location} : std::vector<Path>();
  }

  std::function<void()> PlanDrop(const StoreContext& context,
                                 const std::vector<Table>& tables) const override {
    return PlanDropInHBase(context, tables);
  }

  std::vector<std::string> InternalProperties() const override { return {kHBaseOwnerProperty}; }

  std::string AlternativeTo(NativeOperation operation) const override {
    switch (operation) {
      case NativeOperation::kImport:
        return "import into another table, then INSERT from that one";
      case NativeOperation::kLoadData:
        return "load into another table, then INSERT from that one";
      case NativeOperation::kTruncate:
        return "drop and create it, or truncate it in HBase's shell";
      case NativeOperation::kAnalyze:
        return "remove the statement";
      case NativeOperation::kCompact:
        return "use major_compact in the HBase shell";
      case NativeOperation::kAlterColumns:
      case NativeOperation::kAlterStorage:
        return "make it EXTERNAL, drop it, and create it again as EXTERNAL, which keeps the rows";
    }
    return "";
  }

  std::vector<KnownSetting> KnownSettings() const override {
    return {kDuplicateKeysSetting, {"hive.hbase.snapshot.name", ""}};
  }

  void ApplyScriptSettings(const Properties& script_settings, Settings& settings) const override {
    settings.hbase = HBaseNamedBy(script_settings, settings);
  }

 private:
  StorageHandler handler_ = {.name = "HBase",
                             .class_name = "org.apache.hadoop.hive.hbase.HBaseStorageHandler",
                             .serde = "org.apache.hadoop.hive.hbase.HBaseSerDe"};
};

}  // namespace

const TableStore& HBaseStore() {
  static const MappedTableStore kStore;
  return kStore;
}

}  // namespace forage::hbase
