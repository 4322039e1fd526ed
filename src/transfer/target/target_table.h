#pragma once

#include <map>
#include <memory>
#include <optional>

#include "connectors/interface/bookmark.h"
#include "transfer/merge/replacement.h"
#include "warehouse/table_sink.h"

// All that an import does differently in Hive's folders and in an Iceberg table.
namespace forage {

struct TargetPlan {
  std::optional<Table> existing;
  bool keeps_rows = false;  // Otherwise the table is new, or loses all its rows.
  TableWrite write;         // With the table's new definition.
  bool overwrites = false;  // All of the table, or a constant partition.
  bool is_recreated = false;
  bool checks_rows = false;                    // CheckStorable() will be called.
  std::map<std::string, std::string> renames;  // From a column's old name to its new one.
  bool converts_rows = false;                  // The old files do not suit the new columns.
  std::vector<std::string> identifier;         // Of a new table: columns that identify a row.
  std::vector<std::string> unkeyed_columns;    // These can no longer identify one.
  bool must_be_empty = false;                  // The import has found it so, and relies on that.
  bool follows_bookmark = false;               // The import goes on from the table's own.
};

// The text of some partition columns' values, by name. Nothing is NULL.
using PartitionConstants = std::map<std::string, std::optional<std::string>>;

struct RowRemoval {
  LostRows lost;
  Replacement* replacement = nullptr;  // Null if no file loses rows.
  // In place of those two: the partitions with these values lose all their rows.
  std::optional<PartitionConstants> overwritten;
  // Every row that stays is written anew in the table's new columns.
  bool converts_all = false;
  // Changes those rows. May be empty.
  std::function<Batch(const Batch&)> complete;
  std::string progress_label;
};

struct RemovedRows {
  std::int64_t files = 0;               // Those that lost rows, or were converted, one by one.
  std::vector<std::string> partitions;  // The names of those that were replaced whole.
};

// What others have done to a table since its bookmark.
struct Drift {
  bool has_other_rows = false;  // It may hold rows that the bookmark does not know of.
  bool may_lack_rows = false;   // Another program may have taken rows away.
};

// Call the methods in their order. Batches have all of after()'s columns.
class TargetTable : public HeldTable, public Sink {
 public:
  virtual Drift FindDrift(const Bookmark& bookmark) = 0;

  // Refuses the rows that a writer would, which could not go on afterwards. Safe from any thread.
  virtual void CheckStorable(const arrow::RecordBatch& rows) const = 0;

  // Once the new rows are written.
  virtual RemovedRows RemoveRows(const RowRemoval& removal) = 0;

  // One of these two. The first is for a table whose rows and files do not change.
  virtual void StageDefinition() = 0;
  virtual CommitSummary Stage() = 0;
  // The values of the catalog's partitions that got rows.
  virtual std::vector<std::vector<std::string>> WrittenPartitions() const { return {}; }

  // For TargetPlan::follows_bookmark. `old` is the one that the read began from. False if nothing
  // about the bookmark changes.
  virtual bool StageBookmark(const std::optional<Bookmark>& old,
                             std::optional<Checkpoint> reached) = 0;

 protected:
  TargetTable(Warehouse& warehouse, const TargetPlan& plan)
      : HeldTable(warehouse, plan.keeps_rows ? plan.existing : std::nullopt, plan.write.table) {}
};

// As HoldsData(), but it seldom needs to read an Iceberg table's manifests.
bool HoldsAnyRow(Warehouse& warehouse, const Table& table);

// For a source with no rows. `what` is "table" or "partition".
Error EmptyOverwrite(const TableName& table, std::string_view what);

// The transaction must hold the table, and outlive the result.
std::unique_ptr<TargetTable> OpenTargetTable(Warehouse& warehouse, Transaction& transaction,
                                             TargetPlan plan);

}  // namespace forage
