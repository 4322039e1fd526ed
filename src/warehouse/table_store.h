#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/storage_handler.h"
#include "types/row_set.h"
#include "warehouse/folder_guard.h"
#include "warehouse/table_files.h"
#include "warehouse/table_scan.h"
#include "warehouse/table_sink.h"

// What differs between kinds of table. Nothing else asks which kind a table is.
namespace forage {

namespace hiveql {
struct CreateTable;
struct QueryScan;
struct TableVersion;
}  // namespace hiveql

struct DirectRead;

class TableUpkeep;

// What a store knows of the script whose statement it serves.
struct StoreContext {
  Warehouse& warehouse;
  Settings settings;                  // The warehouse's, with what the script has changed.
  const Properties& script_settings;  // Hive's, as SET left them.
  std::function<void(std::string_view)> warn;
  bool shows_progress = false;
};

// A setting of SET that takes only certain values.
struct KnownSetting {
  std::string_view name;
  // Joined by "|", the default first. Any other value is refused.
  std::string_view values;
  std::string_view fix = "remove the setting";
};

// One reading of a table by a query. Its columns are the scan's used columns, and then the file's
// name if the query uses that. It may give rows that fail the scan's predicate.
class StoreScan {
 public:
  virtual ~StoreScan() = default;

  virtual std::size_t SplitCount() const = 0;
  // Only the columns at these positions. Any number of times, from any thread.
  virtual std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                                 const std::vector<std::size_t>& columns) = 0;

  // Lets the splits leave out rows that fail it, as well as those of earlier filters. Call it
  // before any split is opened.
  virtual void SkipBy(const BoundsFilter& /*filter*/) {}

  // Files whose rows, as they are stored, are all of the scan's rows. The engine may read these in
  // place of the splits. Empty if there are no such files.
  virtual const std::vector<ScanFile>& PlainFiles() const;
  // A way for DuckDB to read the same rows by itself, which a store without plain files may offer.
  // Null if there is none. It lives as long as the scan.
  virtual const DirectRead* PlanDirectRead() { return nullptr; }
  // Nothing if it is unknown. The table then counts as large.
  virtual std::optional<std::int64_t> SizeBytes() const = 0;
  virtual std::optional<std::int64_t> EstimatedRows() const = 0;

  // What is read, for EXPLAIN.
  virtual std::string Description() const = 0;
  // Says so if text was not UTF-8, and was read as U+FFFD.
  virtual std::vector<std::string> Notes() const = 0;
};

// How a write takes a query's rows.
enum class WriteOrder {
  kAsSorted,  // In the order of the query's ORDER BY, if it has one.
  kExact,     // One after another, in the order that the query would print them.
  kIgnored,   // The store sorts them itself, so the query need not.
};

struct WriteSummary {
  CommitSummary written;
  std::string details;  // Ends the sentence "Wrote 5 rows to t".
};

// A statement's rows on their way to one table. A batch has the columns that TableSink describes.
// Call the methods in their order. Destroying it before Publish() discards the rows.
class StoreWrite : public Sink {
 public:
  // For a write that changes rows: takes these out of the table. The file is as INPUT__FILE__NAME
  // gives it, and the positions are ROW__POSITION's. Safe from any thread.
  virtual void RemoveRows(const std::string& file, const RowSet& positions);
  // Takes the values that some old rows keep, and gives their new rows.
  using CompleteRows = std::function<Batch(const Batch& kept)>;
  // Writes the new rows of the old ones at these positions, in their order, but does not remove
  // those. `kept_columns` are positions in AllColumns(). It throws if a stored value would be lost.
  // `complete` is empty if the caller has written the new rows itself. Safe from any thread.
  virtual void UpdateRows(const std::string& file, const RowSet& positions,
                          const std::vector<std::size_t>& kept_columns,
                          const CompleteRows& complete);
  // Whether UpdateRows() must write even the rows that keep no column.
  virtual bool WritesAllUpdates() const { return false; }
  // Takes out all rows of TableWrite::read_partitions, and returns their number. If it returns
  // nothing, it has done nothing, and the caller must find the rows and call RemoveRows().
  virtual std::optional<std::int64_t> RemoveAllRows() { return std::nullopt; }
  // Finishes the files, frees their buffers, and plans in the transaction what that can commit.
  virtual void Stage() = 0;
  // Makes the changes that the transaction cannot, just before it commits. If they would outlast a
  // failure of the statement, it returns what the user should do after one.
  virtual std::optional<std::string> Publish() { return std::nullopt; }
  virtual WriteSummary Summary() const = 0;
};

// Work that is written only for native tables. To offer one for another kind of table, make it a
// method of TableStore.
enum class NativeOperation {
  kImport,
  kLoadData,
  kTruncate,
  kAnalyze,
  kCompact,
  kAlterColumns,
  kAlterStorage,
};

// One kind of table. It keeps no state, and is safe from any thread.
class TableStore {
 public:
  virtual ~TableStore() = default;

  // Null for the store of native tables.
  virtual const StorageHandler* handler() const = 0;

  // Reading. `partitions` are those of the catalog that pass the scan's predicate.

  virtual std::unique_ptr<StoreScan> OpenScan(const Settings& settings, FileSystem& files,
                                              Catalog& catalog, const hiveql::QueryScan& scan,
                                              std::vector<Partition> partitions) const = 0;
  // The table that a query reads in place of this one for AS OF, or for a name such as
  // db.t.snapshots. It serves only for OpenScan(). By default it refuses.
  virtual Table TableAt(const Settings& settings, FileSystem& files, Catalog& catalog,
                        const Table& table, const hiveql::TableVersion& version) const;
  // What can be told without reading a row.
  virtual TableReport Inspect(Warehouse& warehouse, const Table& table) const = 0;
  // Where rows lie that are outside the warehouse, as "HBase's orders", or else empty. Such rows
  // change without a commit, do not go to the trash, and may be those of several tables.
  virtual std::string OutsideName(const Table& /*table*/) const { return ""; }

  // Writing. The transaction holds the table.

  // Refuses an INSERT before its query starts.
  virtual void CheckWrite(const StoreContext& context, const TableWrite& write) const = 0;
  virtual WriteOrder OrderOfWrites(const StoreContext& /*context*/) const {
    return WriteOrder::kAsSorted;
  }
  // `is_new` is for the query of CREATE TABLE. The context and the transaction outlive the result.
  virtual std::unique_ptr<StoreWrite> OpenWrite(const StoreContext& context,
                                                Transaction& transaction, TableWrite write,
                                                bool is_new) const = 0;
  // TRUNCATE of a whole table that is not native. By default it refuses.
  virtual void Truncate(Warehouse& warehouse, Transaction& transaction, const Table& table) const;

  // Definitions. The caller passes each change to Record(), and commits.

  // Has the transaction give the table this definition, or create it.
  virtual void Record(Warehouse& /*warehouse*/, Transaction& transaction,
                      const Table& table) const {
    transaction.Change(PutTable{table});
  }
  // In place of Record(), for new columns of a table that is not native. `renames` leads from old
  // names to new ones. By default it refuses.
  virtual void AlterColumns(Warehouse& warehouse, Transaction& transaction, const Table& table,
                            const std::map<std::string, std::string>& renames) const;
  // Completes a new table's format and properties. `model` is the table of LIKE if that is of this
  // kind, and else null.
  virtual void Define(const hiveql::CreateTable& create, const Table* model,
                      Table& table) const = 0;
  // Prepares a place for the rows, and then calls `commit`. If that throws, it removes what the
  // transaction will not. With a query, `commit` writes the rows, and this or the write must record
  // the table.
  virtual void Create(const StoreContext& context, Transaction& transaction,
                      const hiveql::CreateTable& create, Table& table,
                      const std::function<void()>& commit) const = 0;
  // The table still has its old name. `new_location` is the default one for its new name.
  virtual void Rename(const StoreContext& context, Transaction& transaction, Table& table,
                      const std::function<Path()>& new_location) const = 0;
  // Refuses new properties that the store cannot follow.
  virtual void AlterProperties(const StoreContext& context, const Table& before,
                               Table& after) const = 0;
  // The folders that go with a managed table. Throws if they hold more than that.
  virtual std::vector<Path> FoldersToDrop(Warehouse& warehouse, const FolderGuard& guard,
                                          const Table& table) const = 0;
  // Changes nothing, and returns what removes the rest of these tables. That runs after the commit,
  // so that a failure keeps the rows, and throws only CommitUnknown. The context outlives it.
  virtual std::function<void()> PlanDrop(const StoreContext& /*context*/,
                                         const std::vector<Table>& /*tables*/) const {
    return [] {};
  }
  // The properties that the store sets itself, which SHOW CREATE TABLE leaves out.
  virtual std::vector<std::string> InternalProperties() const { return {}; }
  // What the user can do in place of the operation. May be empty.
  virtual std::string AlternativeTo(NativeOperation /*operation*/) const { return ""; }

  // Compaction, snapshots and erasure. Null unless its tables keep their own lists of files.
  virtual const TableUpkeep* upkeep() const { return nullptr; }

  // Mends the tables that Catalog::DisplacedTables() lists. A failure is only a warning.
  virtual void FollowMovedHome(Warehouse& /*warehouse*/) const {}

  // Scripts' settings.

  virtual std::vector<KnownSetting> KnownSettings() const { return {}; }
  // Applies those that say where the store's server is.
  virtual void ApplyScriptSettings(const Properties& /*script_settings*/,
                                   Settings& /*settings*/) const {}
};

// Call it before any table is read or any other thread starts. A second call does nothing.
void RegisterTableStore(const TableStore& store);
// That of native tables comes first, and needs no registering.
const std::vector<const TableStore*>& TableStores();

const TableStore& StoreWith(const StorageHandler* handler);
// A view, which has no rows to store, gets that of native tables.
inline const TableStore& StoreOf(const Table& table) { return StoreWith(HandlerOf(table)); }

inline bool HasRowsOutside(const Table& table) {
  return !StoreOf(table).OutsideName(table).empty();
}

// The error for work, such as "LOAD DATA", that the table's storage handler cannot do.
Error UnsupportedByHandler(const Table& table, std::string_view work, std::string fix = "");
// Throws that error if the table has a storage handler.
void CheckSupported(const Table& table, NativeOperation operation);

}  // namespace forage
