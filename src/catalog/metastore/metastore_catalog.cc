#include "catalog/metastore/metastore_catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/metastore/metastore_apply.h"
#include "catalog/metastore/metastore_checks.h"
#include "catalog/metastore/metastore_client.h"
#include "catalog/metastore/metastore_functions.h"
#include "catalog/metastore/metastore_iceberg.h"
#include "catalog/metastore/metastore_objects.h"
#include "catalog/metastore/metastore_text.h"
#include "catalog/metastore/metastore_transactions.h"
#include "catalog/temporary_catalog.h"
#include "catalog/uninterrupted.h"

namespace forage {
namespace {

constexpr const char* kUseAnEngine = "use Hive or Spark for it, as through the setting engine";

template <typename Item>
std::vector<Item> Sorted(std::vector<Item> items) {
  std::ranges::sort(items);
  return items;
}

bool HaveOneDefinition(const std::optional<Table>& left, const std::optional<Table>& right) {
  const auto parts = [](const Table& table) {
    return std::tie(table.created_seconds, table.kind, table.columns, table.partition_columns,
                    table.format, table.location, table.properties, table.view_text);
  };
  return left && right ? parts(*left) == parts(*right) : !left && !right;
}

class MetastoreCatalog : public Catalog {
 public:
  MetastoreCatalog(const Settings& settings, FileSystem& files)
      : files_(files),
        client_(MetastoreService(settings)),
        objects_(files, client_),
        iceberg_(client_, objects_, files, settings.lock_timeout) {}

  Path ControlFolder() override {
    const Database database = GetDatabase(kDefaultDatabase);
    if (database.foreign_location.empty()) return database.location / ".forage/metastore";
    throw Error(
        {.place = client_.Url(),
         .cause = fmt::format("the Metastore's warehouse, {}, is not on forage's file system",
                              Quoted(database.foreign_location)),
         .fix = "point the setting filesystem at it"});
  }

  std::optional<HiveRelease> Release() override { return client_.Release(); }
  HiveTransactions* Transactions() override { return &transactions_; }

  std::vector<std::string> ListDatabases() override { return Sorted(client_.DatabaseNames()); }

  std::optional<Database> FindDatabase(std::string_view name) override {
    const auto object = client_.FindDatabase(name);
    return object ? std::optional(objects_.ToDatabase(*object)) : std::nullopt;
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    return Sorted(client_.TableNames(database));
  }

  std::optional<Table> FindTable(const TableName& name) override {
    const auto object = client_.FindTable(name);
    if (!object) return std::nullopt;
    if (!IcebergPointerIn(*object).empty()) return iceberg_.ToTable(*object);
    SurveyedTable found = Examined(*object);
    if (found.obstacle.empty()) return std::move(found.table);
    throw Error({.cause = fmt::format("forage cannot read {}: {}", name.ToString(), found.obstacle),
                 .fix = kUseAnEngine});
  }

  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    std::vector<SurveyedTable> tables;
    client_.VisitTables(database, [&](const thrift::Value& object) {
      const bool is_iceberg = !IcebergPointerIn(object).empty();
      tables.push_back(is_iceberg ? iceberg_.Outline(object) : objects_.ToTable(object));
    });
    std::ranges::sort(tables, {}, [](const SurveyedTable& entry) { return entry.table.name; });
    return tables;
  }

  std::vector<std::vector<std::string>> ListPartitionValues(const TableName& table) override {
    std::vector<std::vector<std::string>> values;
    if (!PartitionedTable(table)) return values;
    for (const std::string& name : client_.PartitionNames(table)) {
      values.push_back(PartitionValuesOf(name));
    }
    return Sorted(std::move(values));
  }

  std::vector<Partition> ListPartitions(const TableName& table) override {
    const auto object = PartitionedTable(table);
    if (!object) return {};
    return Fetch(table, *object, client_.PartitionNames(table));
  }

  std::vector<Partition> FindPartitions(
      const TableName& table, const std::vector<std::vector<std::string>>& values) override {
    const auto object = values.empty() ? std::nullopt : PartitionedTable(table);
    if (!object) return {};
    std::set<std::string> names;
    for (const std::vector<std::string>& one : values) {
      if (one.size() != (*object)[table_field::kPartitionKeys].items.size()) continue;
      names.insert(PartitionNameIn(*object, one));
    }
    std::vector<Partition> partitions = Fetch(table, *object, {names.begin(), names.end()});
    // The Metastore's own database may take "A" for "a".
    std::erase_if(partitions, [&](const Partition& partition) {
      return !names.contains(PartitionNameIn(*object, partition.values));
    });
    return partitions;
  }

  std::vector<std::string> ListFunctions(std::string_view database) override {
    return Sorted(client_.FunctionNames(database));
  }

  std::optional<FunctionDefinition> FindFunction(std::string_view database,
                                                 std::string_view name) override {
    const auto object = client_.FindFunction(database, name);
    return object ? std::optional(ToFunction(*object)) : std::nullopt;
  }

  void CheckMayChange(const TableName& name) override {
    constexpr std::size_t kDatabaseNameMaxBytes = 128;
    if (!IsAsciiText(name.ToString()) || name.database.size() > kDatabaseNameMaxBytes) {
      throw Error(
          {.cause = Quoted(name.ToString()) + " cannot name a table in a Metastore",
           .fix = fmt::format("use the letters a to z, digits and _, up to {} for a database",
                              kDatabaseNameMaxBytes)});
    }
    const auto object = client_.FindTable(name);
    as_locked_[name].reset();
    if (!object) return;
    if (!IcebergPointerIn(*object).empty()) {
      as_locked_.erase(name);  // Its swap compares.
      return;
    }
    const SurveyedTable found = Examined(*object);
    const std::string obstacle =
        found.obstacle.empty() ? ObstacleToChanging(*object) : found.obstacle;
    as_locked_[name] = found.table;
    if (obstacle.empty()) return;
    throw Error({.cause = fmt::format("forage cannot change {}: {}", name.ToString(), obstacle),
                 .fix = kUseAnEngine});
  }

  void CheckMayHold(const Table& table) override {
    const Uninterrupted uninterrupted(client_);
    TryDefinition(client_, objects_, IsIceberg(table) ? iceberg_.AsHiveTable(table, {}) : table);
  }

  // One trial shows the database's character set. Apply() still checks each partition.
  void CheckMayHoldPartition(const Table& table, const std::vector<std::string>& values) override {
    if (std::ranges::all_of(values, IsAsciiText)) return;
    const std::lock_guard lock(partition_trial_mutex_);
    if (has_tried_partition_) return;
    const Uninterrupted uninterrupted(client_);
    TryPartition(client_, objects_, table, values);
    has_tried_partition_ = true;
  }

  void Apply(const std::vector<CatalogChange>& changes) override {
    std::vector<const CatalogChange*> all;
    for (const CatalogChange& change : changes) {
      if (const auto* put = std::get_if<PutTable>(&change)) CheckUnchanged(put->table.name);
      if (const auto* drop = std::get_if<DropTable>(&change)) CheckUnchanged(drop->name);
      all.push_back(&change);
    }
    const Uninterrupted uninterrupted(client_);
    InvolvesIceberg(changes) ? iceberg_.Apply(changes) : ApplyToMetastore(client_, objects_, all);
  }

 private:
  SurveyedTable Examined(const thrift::Value& object) {
    SurveyedTable found = objects_.ToTable(object);
    if (found.obstacle.empty() && !SparkProvider(found.table.properties).empty() &&
        files_.Exists(found.table.location / "_spark_metadata")) {
      found.obstacle = "Spark streams into it, and keeps its own list of the files";
    }
    // That is Hive 4's default, under which a renamed column keeps its values.
    if (IsTransactional(object) && client_.Release() >= HiveRelease::k4 &&
        found.table.format.serde == StorageFormat::Of(FileFormat::kOrc).serde) {
      found.table.properties.emplace("orc.force.positional.evolution", "true");
    }
    RefreshAvroColumns(files_, found.table);
    return found;
  }

  // Hive and Spark take no lock of forage's, and a PutTable would undo what they did meanwhile.
  void CheckUnchanged(const TableName& name) {
    const auto locked = as_locked_.extract(name);
    if (!locked || HaveOneDefinition(locked.mapped(), FindTable(name))) return;
    throw Error({.place = name.ToString(),
                 .cause = "another program has created, altered or dropped the table meanwhile",
                 .fix = "run the command again"});
  }

  std::optional<thrift::Value> PartitionedTable(const TableName& name) {
    std::optional<thrift::Value> object = client_.FindTable(name);
    if (object && (*object)[table_field::kPartitionKeys].items.empty()) object.reset();
    return object;
  }

  std::vector<Partition> Fetch(const TableName& name, const thrift::Value& table,
                               const std::vector<std::string>& partition_names) {
    std::vector<Partition> partitions;
    client_.VisitPartitions(name, partition_names, [&](const thrift::Value& object) {
      partitions.push_back(objects_.ToPartition(object, table));
    });
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  FileSystem& files_;
  MetastoreClient client_;
  MetastoreObjects objects_;
  MetastoreIcebergTables iceberg_;
  MetastoreTransactions transactions_{client_};
  // Tables as a transaction found them when it began.
  std::map<TableName, std::optional<Table>> as_locked_;
  std::mutex partition_trial_mutex_;
  bool has_tried_partition_ = false;
};

}  // namespace

std::unique_ptr<Catalog> OpenMetastoreCatalog(const Settings& settings, FileSystem& files) {
  return WithTemporaryDatabases(std::make_unique<MetastoreCatalog>(settings, files), files);
}

std::string DescribeMetastore(const Settings& settings) {
  MetastoreClient client(MetastoreService(settings));
  const thrift::Value database = client.FindDatabase(kDefaultDatabase).value_or(thrift::Value());
  return fmt::format("a Metastore at {} (API {}), with its warehouse at {}", client.Url(),
                     Printable(client.Version()),
                     Printable(database[database_field::kLocation].text));
}

}  // namespace forage
