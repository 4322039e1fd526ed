#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/metastore/metastore_client.h"
#include "storage/file_system.h"

namespace forage {

// The ids of fields in hive_metastore.thrift.
namespace database_field {
enum { kName = 1, kComment, kLocation, kParameters, kOwner = 6, kOwnerType };
}
namespace table_field {
enum {
  kName = 1,
  kDatabase,
  kOwner,
  kCreated,
  kAccessed,
  kRetention,
  kStorage,
  kPartitionKeys,
  kParameters,
  kViewOriginal,
  kViewExpanded,
  kType,
  kId = 25,
};
}
namespace partition_field {
enum { kValues = 1, kDatabase, kTable, kCreated, kAccessed, kStorage, kParameters };
}
namespace storage_field {
enum {
  kColumns = 1,
  kLocation,
  kInputFormat,
  kOutputFormat,
  kCompressed,
  kBucketCount,
  kSerDe,
  kBucketColumns,
  kSortColumns,
  kParameters,
  kSkew,
  kStoredAsDirectories,
};
}
namespace serde_field {
enum { kClass = 2, kParameters };
}

// Why forage would give wrong rows for the Metastore's table, or damage it by a change. Empty if
// it would not.
std::string ObstacleToReading(const thrift::Value& table);
std::string ObstacleToChanging(const thrift::Value& table);

bool IsTransactional(const thrift::Value& table);

// The format that Spark, rather than Hive, keeps the table in. Empty for Hive's own tables.
std::string SparkProvider(const thrift::StringMap& table_parameters);

// Converts between the catalog's objects and the Metastore's. Each Edited…() starts from the
// Metastore's object, which is missing for a new one, and keeps all that forage has no word for.
class MetastoreObjects {
 public:
  MetastoreObjects(FileSystem& files, MetastoreClient& server) : files_(files), server_(&server) {}
  // For objects that are kept in a file, in the form that Hive 2 gives them.
  explicit MetastoreObjects(FileSystem& files) : files_(files) {}

  Database ToDatabase(const thrift::Value& object) const;
  SurveyedTable ToTable(const thrift::Value& object) const;
  // Throws if it lies on another file system. Partitions in a row share equal columns.
  Partition ToPartition(const thrift::Value& object, const thrift::Value& table);

  thrift::Value EditedDatabase(thrift::Value object, const Database& database) const;
  thrift::Value EditedTable(thrift::Value object, const Table& table) const;
  thrift::Value EditedPartition(thrift::Value object, const Partition& partition,
                                const thrift::Value& table) const;

 private:
  std::optional<Path> Resolved(const std::string& uri) const;
  // The Metastore's own spelling, if that means `path`.
  thrift::Value Spelled(const Path& path, const thrift::Value& present) const;
  bool TranslatesManagedTables() const {
    return server_ != nullptr && server_->TranslatesManagedTables();
  }
  TableKind KindOf(const thrift::Value& table) const;
  std::string TypeAndMarks(const thrift::Value& object, TableKind kind,
                           thrift::StringMap& parameters) const;
  thrift::Value EditedStorage(thrift::Value storage, const Schema& columns,
                              const StorageFormat& format, bool is_escaped) const;
  StorageFormat FormatIn(const thrift::Value& storage) const;

  FileSystem& files_;
  MetastoreClient* server_ = nullptr;  // Only asked about its version and settings.
  thrift::Value last_columns_;
  SharedSchema last_schema_;
};

// What is known of a partitioned table as a whole ends with any change to its partitions.
thrift::Value WithoutStatistics(thrift::Value table);

// From a partition's name.
std::vector<std::string> PartitionValuesOf(const std::string& name);
std::string PartitionNameIn(const thrift::Value& table, const std::vector<std::string>& values);

}  // namespace forage
