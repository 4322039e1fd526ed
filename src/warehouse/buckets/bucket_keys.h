#pragma once

#include <span>
#include <vector>

#include "catalog/bucketing.h"
#include "types/column_view.h"
#include "warehouse/warehouse.h"

namespace forage {

// Tells each row's bucket, and its place in that bucket. Safe from any thread.
class BucketKeys {
 public:
  // The rows have these columns, among which are those of the bucketing.
  BucketKeys(Warehouse& warehouse, const Table& table, const Bucketing& bucketing,
             const Schema& columns);

  int count() const { return count_; }

  // Of the rows from `begin` on.
  void FindBuckets(std::span<const ColumnView> columns, std::int64_t begin,
                   std::span<int> buckets) const;
  // Keys compare as unsigned bytes in the order of SORTED BY. Without that they are empty.
  void AppendSortKey(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) const;

 private:
  struct SortColumn {
    std::size_t position;
    bool descending;
  };

  int count_;
  HiveHash::Version version_;
  TimeZone zone_;
  std::vector<std::size_t> hashed_;
  std::vector<SortColumn> sorted_;
};

}  // namespace forage
