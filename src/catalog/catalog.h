#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "catalog/function.h"
#include "catalog/table.h"
#include "formats/hive_release.h"

namespace forage {

// A Put creates or replaces. The caller checks beforehand, under its locks, that the change is
// valid.
struct PutDatabase {
  Database database;
};
struct DropDatabase {  // With its functions.
  std::string name;
};
// For an Iceberg table it is a compare-and-swap, since other programs commit without our locks.
struct PutTable {
  Table table;
  // The metadata file that the catalog must still point to. If this is empty, the catalog must have
  // no Iceberg table of that name, once the earlier changes are made.
  std::string replaces;
  // The Iceberg table of this name gets the new one, with whatever metadata it has by then.
  std::optional<TableName> renames;
};
struct DropTable {  // With its partitions.
  TableName name;
  // For an Iceberg table, as PutTable's. The transaction fills it in. Empty drops any table.
  std::string replaces;
};
struct PutPartition {
  TableName table;
  Partition partition;
};
struct DropPartition {
  TableName table;
  std::vector<std::string> values;
};
struct PutFunction {
  FunctionDefinition function;
};
struct DropFunction {
  std::string database;
  std::string name;
};

using CatalogChange = std::variant<PutDatabase, DropDatabase, PutTable, DropTable, PutPartition,
                                   DropPartition, PutFunction, DropFunction>;

// Another program has committed to a table first. Nothing changed, and the same work may succeed
// if it is done again from the start.
class CommitConflict : public TransientError {
 public:
  using TransientError::TransientError;
};

// The same, in a catalog that swaps one table after another, after some of them have been swapped.
class PartialCommit : public CommitUnknown {
 public:
  PartialCommit(ErrorText text, std::vector<TableName> swapped)
      : CommitUnknown(std::move(text)), swapped_(std::move(swapped)) {}

  const std::vector<TableName>& swapped() const { return swapped_; }

 private:
  std::vector<TableName> swapped_;
};

// A table in a list of all, some of which forage may be unable to read.
struct SurveyedTable {
  Table table;              // With an obstacle, only its name, kind and location are sure.
  std::string obstacle;     // Why FindTable() would refuse it, or empty.
  bool has_folder = false;  // False for a view, and for a table on another file system.
};

class FolderIndex;
class HiveTransactions;

// Databases, tables, partitions and functions. Lists come sorted. Use it from one thread at a time.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Where this catalog's commits keep their journal and locks. It never changes, and no other
  // catalog has the same.
  virtual Path ControlFolder() = 0;

  // Whether other programs use it too, so that it may hold thousands of their tables.
  virtual bool IsShared() const { return false; }
  // The Hive that it belongs to, if any.
  virtual std::optional<HiveRelease> Release() { return std::nullopt; }
  // Null unless it is a Metastore.
  virtual HiveTransactions* Transactions() { return nullptr; }
  // Null unless it can find tables by their folders. See TableFolders.
  virtual FolderIndex* Folders() { return nullptr; }
  // Whether it is Iceberg's REST catalog, which holds no other tables and writes their metadata.
  virtual bool HoldsOnlyIceberg() const { return false; }
  // The URIs that the file system's root had before the home was moved or copied.
  virtual std::vector<std::string> FormerRoots() { return {}; }
  // The Iceberg tables whose metadata still names such a root.
  virtual std::vector<TableName> DisplacedTables() { return {}; }

  virtual std::vector<std::string> ListDatabases() = 0;
  virtual std::optional<Database> FindDatabase(std::string_view name) = 0;
  virtual std::vector<std::string> ListTables(std::string_view database) = 0;
  // At least those whose names start with the prefix.
  virtual std::vector<std::string> TablesStartingWith(std::string_view database,
                                                      std::string_view /*prefix*/) {
    return ListTables(database);
  }
  virtual std::vector<std::string> ListViews(std::string_view database);
  // Throws for another program's table that forage would read wrongly. An Iceberg table whose
  // metadata is unreadable comes with no columns, so that it can be dropped.
  virtual std::optional<Table> FindTable(const TableName& name) = 0;
  virtual std::vector<SurveyedTable> SurveyTables(std::string_view database) = 0;
  // Much cheaper than ListPartitions().
  virtual std::vector<std::vector<std::string>> ListPartitionValues(const TableName& table) = 0;
  virtual std::vector<Partition> ListPartitions(const TableName& table) = 0;
  // Those that exist. A server is asked in batches, so prefer it to many FindPartition() calls.
  virtual std::vector<Partition> FindPartitions(
      const TableName& table, const std::vector<std::vector<std::string>>& values) = 0;
  std::optional<Partition> FindPartition(const TableName& table,
                                         const std::vector<std::string>& values);

  // These spare a statement the list of all of a table's partitions, where the catalog has an
  // index. Each gives at least the partitions that it names, and may give more, or all.
  //
  // Those whose first values equal `leading`, in any spelling.
  virtual std::vector<std::vector<std::string>> PartitionValuesUnder(
      const Table& table, const std::vector<std::string>& /*leading*/) {
    return ListPartitionValues(table.name);
  }
  // Those that are not spelled as forage would spell them, such as 07 for 7.
  virtual std::vector<std::vector<std::string>> OddlySpelledPartitions(const Table& table) {
    return ListPartitionValues(table.name);
  }
  // Those that lie in one of the folders, at any depth.
  virtual std::vector<Partition> PartitionsWithin(const Table& table,
                                                  const std::vector<Path>& /*folders*/) {
    return ListPartitions(table.name);
  }
  // Whether any passes the test, which may use the catalog. The order is not defined.
  virtual bool AnyPartition(const TableName& table,
                            const std::function<bool(const Partition&)>& test);
  virtual std::int64_t CountPartitions(const TableName& table) {
    return std::ssize(ListPartitionValues(table));
  }

  // A catalog that holds only Iceberg tables has no functions.
  virtual std::vector<std::string> ListFunctions(std::string_view /*database*/) { return {}; }
  virtual std::optional<FunctionDefinition> FindFunction(std::string_view /*database*/,
                                                         std::string_view /*name*/) {
    return std::nullopt;
  }

  // Throws if forage would damage the table by changing it, or could not create it.
  virtual void CheckMayChange(const TableName& /*name*/) {}
  // These throw if Apply() would refuse the definition or the values, so that a write can stop
  // before it has read the rows. A write's threads may call the second one at the same time.
  virtual void CheckMayHold(const Table& /*table*/) {}
  virtual void CheckMayHoldPartition(const Table& /*table*/,
                                     const std::vector<std::string>& /*values*/) {}

  // Makes all the changes durably, in order, or none, unless it throws CommitUnknown. Making them
  // again, from any point, does no harm. Only a Transaction calls it. It throws
  // CommitConflict or PartialCommit only if a swap has not been made, and never can be.
  virtual void Apply(const std::vector<CatalogChange>& changes) = 0;

  // These throw an Error with a near name when there is no such thing. The second also refuses
  // a table whose metadata is unreadable.
  Database GetDatabase(std::string_view name);
  Table GetTable(const TableName& name);
};

}  // namespace forage
