#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/bucket_sample.h"
#include "catalog/table.h"
#include "storage/file_system.h"
#include "types/stream.h"

namespace forage {

class HiveTransactions;
struct BoundsFilter;

// A string column that every table has: the address of the row's file.
inline constexpr std::string_view kFileNameColumn = "input__file__name";

struct TableRead {
  Table table;
  // The partitions to read, in order. Unused when the table has no partition columns.
  std::vector<Partition> partitions;
  // Names, in any letter case, of columns, partition columns and kFileNameColumn. With none,
  // batches only count rows.
  std::vector<std::string> columns;
  // As Settings::timezone. Java's writers store a Parquet timestamp as an instant.
  std::string timezone;
  // Adds a last BIGINT column, the row's number in its file from 0. A file is then one split.
  bool adds_row_position = false;
  std::optional<BucketSample> sample;
  // The catalog's. Without them, a transactional table is read as if its folders were a copy.
  HiveTransactions* transactions = nullptr;
};

// The columns that SELECT * shows: the table's own, then its partition columns.
std::vector<std::string> AllColumnNames(const Table& table);

struct ScanFile {
  FileInfo info;
  FileFormat format;
  const Partition* partition;  // Null when the table has no partition columns.
};

// A table's rows, in the order of its partitions, their files' names and their place in the file.
// Columns have the table's present types, and strings are valid UTF-8. Take the files and the
// partitions from a ReadSnapshot, unless a Transaction holds the table.
class TableScan : public Source {
 public:
  // Lists the files, and opens none.
  TableScan(FileSystem& files, TableRead read);
  ~TableScan() override;

  const Schema& schema() const override;
  std::size_t SplitCount() const override;
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override;
  // From the catalog's statistics, or else from a sample of one file.
  std::optional<std::int64_t> EstimatedRows() const override;
  // Names a file whose text was not UTF-8.
  std::vector<std::string> Notes() const override;

  // Only these positions of schema(), in this order. Any number of times, from any thread.
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) const;

  // Lets the readers leave out groups of rows that fail it. Call it before any split is opened.
  void SkipBy(const BoundsFilter& filter);

  // Those that are not empty.
  const std::vector<ScanFile>& files() const;
  // Empty unless the folders are those of a transactional (ACID) table. It then changes with the
  // rows, which may do so while files() stays the same.
  std::string AcidVersion() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace forage
