#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/storage_format.h"
#include "storage/path.h"
#include "types/hive_type.h"

// What the catalog holds, shaped after Hive's Metastore.
namespace forage {

inline constexpr std::string_view kDefaultDatabase = "default";

// In lower case.
struct TableName {
  std::string database;
  std::string table;

  // "table" or "database.table", in any letter case, each part with or without backticks.
  static TableName Parse(std::string_view text);

  std::string ToString() const { return database + '.' + table; }
  auto operator<=>(const TableName&) const = default;
};

// Refuses a database or table name that is not letters, digits and underscores. Letters may be
// of any script.
void CheckObjectName(std::string_view name);

// A session's temporary tables lie in databases named PREFIX, its id, '_' and the user's database.
inline constexpr std::string_view kHiddenDatabasePrefix = "_session_";
inline constexpr std::size_t kSessionIdLength = 16;

bool IsTemporaryDatabase(const std::string& database);
// The name that the user gave a table.
TableName UsersName(const TableName& name);
inline std::string ShownName(const TableName& name) { return UsersName(name).ToString(); }

struct Database {
  std::string name;
  Path location;
  std::string comment;
  Properties properties;
  // A Metastore's database may lie on another file system. `location` is then only the root.
  std::string foreign_location;
};

// True only while the folder still holds this many files and bytes: users may add their own.
struct Statistics {
  std::int64_t rows = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

enum class TableKind { kManaged, kExternal, kView };

// One field of a partitioning that adds no column to its table.
struct PartitionTransform {
  std::string transform;  // As Iceberg spells it: "identity", "month", "bucket[16]".
  std::string column;

  // As in PARTITIONED BY SPEC: "id", "month(at)", "bucket(16, id)".
  std::string ToString() const;
  bool operator==(const PartitionTransform&) const = default;
};

// CLUSTERED BY: each row lies in the file of the bucket that the hash of its columns gives.
struct Bucketing {
  struct SortColumn {
    std::string name;
    bool descending = false;

    bool operator==(const SortColumn&) const = default;
  };

  std::vector<std::string> columns;
  std::vector<SortColumn> sorted_by;
  int count = 0;

  bool operator==(const Bucketing&) const = default;
};

struct Table {
  TableName name;
  TableKind kind = TableKind::kManaged;
  Schema columns;
  Schema partition_columns;
  StorageFormat format;
  Path location;
  Properties properties;  // The table's comment is the property "comment".
  std::string view_text;
  std::int64_t created_seconds = 0;
  std::optional<Statistics> statistics;          // Only when it has no partition columns.
  std::vector<PartitionTransform> partitioning;  // An Iceberg table has this in their place.
  std::optional<Bucketing> bucketing;
};

// Whether the property is "true", in any letter case.
bool HasFlag(const Table& table, std::string_view property);
// A table with this flag keeps nothing in the trash.
inline constexpr std::string_view kAutoPurgeProperty = "auto.purge";

// Its own columns, then its partition columns.
Schema AllColumns(const Table& table);

// Columns that thousands of partitions can have in common at the cost of one.
class SharedSchema {
 public:
  SharedSchema(Schema columns = {})
      : columns_(std::make_shared<const Schema>(std::move(columns))) {}

  operator const Schema&() const { return *columns_; }
  const Schema* get() const { return columns_.get(); }

 private:
  std::shared_ptr<const Schema> columns_;
};

struct Partition {
  // One per partition column, as text and not escaped. NULL is kDefaultPartitionValue.
  std::vector<std::string> values;
  // As when the partition was made: the table's may have changed since.
  SharedSchema columns;
  StorageFormat format;
  Path location;
  std::optional<Statistics> statistics;
  std::optional<Bucketing> bucketing;  // As when its files were written.
};

inline constexpr std::string_view kDefaultPartitionValue = "__HIVE_DEFAULT_PARTITION__";

// Hive's %XX escaping of a folder name. PercentDecode() undoes it.
std::string EscapePathName(std::string_view name);

// "year=2021/city=a%2Fb", for as many columns as there are values.
std::string PartitionName(const Schema& partition_columns, const std::vector<std::string>& values);

}  // namespace forage
