#pragma once

#include <mutex>
#include <vector>

#include "connectors/mysql/innodb/leaf_reader.h"
#include "connectors/mysql/innodb/table_files.h"

namespace forage::innodb {

// Divides a table's leaves into ranges for threads to read, and sums up what they met.
class TableScan {
 public:
  // Reads the upper levels of each file's index. All must outlive it.
  TableScan(const TableFiles& table, const std::vector<StoredColumn>& columns,
            const ZoneOffsets& zone);

  std::size_t SplitCount() const { return splits_.size(); }
  // Safe from any thread.
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index);
  std::int64_t estimated_rows() const { return estimated_rows_; }

  // These two are for when all splits have been read.
  // Throws if the leaves of a file do not form the chain that its index describes.
  void CheckLinks() const;
  const std::vector<std::int64_t>& zero_dates() const { return zero_dates_; }

 private:
  class Reader;

  struct Split {
    std::size_t part = 0;
    std::uint32_t first_page = 0;
    std::uint32_t end_page = 0;
  };

  void Divide(std::size_t part, const Tablespace& space);

  const TableFiles& table_;
  const std::vector<StoredColumn>& columns_;
  const ZoneOffsets& zone_;
  std::vector<LeafScan> parts_;
  std::vector<Split> splits_;
  std::int64_t estimated_rows_ = 0;
  std::mutex mutex_;
  std::vector<std::uint64_t> links_;      // By part.
  std::vector<std::int64_t> zero_dates_;  // By column.
};

}  // namespace forage::innodb
