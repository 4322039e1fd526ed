#pragma once

#include <chrono>
#include <vector>

#include "catalog/metastore/metastore_objects.h"
#include "iceberg/format/file_io.h"

// Iceberg tables in a Metastore, in the form that Iceberg's own HiveCatalog gives them.
namespace forage {

// Empty unless the object is an Iceberg table.
std::string IcebergPointerIn(const thrift::Value& table);

class MetastoreIcebergTables {
 public:
  MetastoreIcebergTables(MetastoreClient& client, const MetastoreObjects& objects,
                         FileSystem& files, std::chrono::seconds lock_timeout)
      : client_(client), objects_(objects), io_(files, {}), lock_timeout_(lock_timeout) {}

  // As far as the object tells, with no file read.
  SurveyedTable Outline(const thrift::Value& object) const;
  Table ToTable(const thrift::Value& object) const;

  // As Hive sees the table. `present` is its object, if it has one.
  Table AsHiveTable(Table table, const thrift::Value& present) const;

  // As ApplyToMetastore(), for changes among which are compare-and-swaps.
  void Apply(const std::vector<CatalogChange>& changes);

 private:
  class Commit;

  MetastoreClient& client_;
  const MetastoreObjects& objects_;
  iceberg::FileIo io_;
  std::chrono::seconds lock_timeout_;
};

}  // namespace forage
