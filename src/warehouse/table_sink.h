#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "commit/transaction.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

namespace forage {

enum class Replace {
  kNothing,
  // HiveQL's OVERWRITE: the partitions that get rows, and one that is named in full even if it
  // gets none. An unpartitioned table is replaced whole.
  kWrittenPartitions,
  kWholeTable,
  // The partitions and files given to TableSink::ReplacePartition() and ReplaceFile(). A partition
  // that is left with nothing goes. Others are added to.
  kListedPartitions,
};

// A data file that a write takes out of a partition.
struct FileSwap {
  FileInfo old_file;
  // A synced file in a staging folder, with those of its rows that stay.
  std::optional<FileInfo> copy;
  std::int64_t removed_rows = 0;  // Those that the copy lacks.
};

struct TableWrite {
  // As the catalog has it, or a new table, which the commit then creates.
  Table table;
  Replace replace = Replace::kNothing;
  // Values for the first partition columns, in the form of Partition::values.
  std::vector<std::string> static_partition;
  // Only fill table.location, as INSERT OVERWRITE DIRECTORY does, and leave the catalog alone.
  bool is_plain_folder = false;
  // Compress text or blocks with the codec of this suffix, one that CodecSuffix() gave.
  std::string_view codec_suffix;
  // The script's settings that the format's writer sees among the table's properties.
  Properties writer_settings;
  // Refuse text that would read back as NULL. In HiveQL that is the table's declared meaning.
  bool refuses_null_lookalikes = false;
  // Refuse to make a partition of a folder that already holds files. Hive's INSERT adopts them.
  bool refuses_unlisted_files = false;
  // Another sink of the transaction writes this table too, so this one cannot change its format.
  bool shares_table = false;
  // Refuse rather than replace rows with none.
  bool refuses_to_empty = false;
  // It serves UPDATE, DELETE or MERGE, which read the table and call StoreWrite::RemoveRows().
  bool changes_rows = false;
  // For those: the catalog's partitions that the statement reads.
  std::vector<Partition> read_partitions;
  // The caller keeps the table's bookmark or Kafka offsets in step with the rows.
  bool keeps_bookmark = false;
  // Every partition takes the table's columns, under which the caller has made its files readable.
  bool redefines_partitions = false;
  std::set<std::vector<std::string>> listed_partitions;
  std::map<std::vector<std::string>, std::vector<FileSwap>> swapped_files;
};

// Routes rows to a table's partitions. A batch has the table's columns, then the partition columns
// that have no static value, each of exactly the declared type.
class TableSink : public Sink {
 public:
  // The transaction must hold the table's resource, or the folder's, and outlive the sink.
  TableSink(Warehouse& warehouse, Transaction& transaction, TableWrite write);
  ~TableSink() override;

  std::unique_ptr<BatchWriter> NewWriter() override;

  // With no values, the whole of an unpartitioned table.
  void ReplacePartition(const std::vector<std::string>& values);
  void ReplaceFile(const std::vector<std::string>& partition, FileSwap swap);

  // Finishes the files and adds them to the transaction, which may cover other sinks too.
  CommitSummary Stage();
  // The values of those that got rows, or were named in full.
  std::vector<std::vector<std::string>> WrittenPartitions() const;
  // Stage(), then commit the transaction.
  CommitSummary Commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace forage
