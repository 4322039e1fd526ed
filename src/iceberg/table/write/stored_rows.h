#pragma once

#include <string>
#include <vector>

#include "formats/read/local_clock.h"
#include "iceberg/format/partitioning.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/stream.h"

// Rows in the form in which their files hold them. It differs from ToHiveSchema() in three types: a
// time is a BIGINT of microseconds, a UUID is BINARY, and an instant is a timestamp in UTC.
namespace forage::iceberg {

// Refuses a type that forage cannot write.
Schema StoredColumns(const TableSchema& schema);

// One per thread.
class RowStorer {
 public:
  // The schema must outlive it.
  RowStorer(const TableSchema& schema, const std::string& timezone);

  // Refuses a value that the table would change or cannot hold. `first_row` is for the message, and
  // may be kUnnumberedRow.
  Batch Store(const arrow::RecordBatch& batch, std::int64_t first_row);

 private:
  void Convert(const Field& field, const ColumnView& column, std::int64_t row, ColumnBuilder& out);

  const TableSchema& schema_;
  Schema given_;
  Schema stored_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  LocalClock clock_;
};

// Of a stored column that is not nested.
Value StoredValue(const ColumnView& column, std::int64_t row, const Type& type);

// Computes the partitions of stored rows, as columns that RowRouter can take for keys.
class PartitionKeys {
 public:
  // Refuses a spec that forage cannot compute. Both arguments must outlive it.
  PartitionKeys(const TableSchema& schema, const PartitionSpec& spec);

  const Schema& columns() const { return columns_; }
  // The stored rows, with the keys as further columns.
  Batch AddTo(const Batch& stored, const Schema& stored_columns) const;
  PartitionTuple TupleAt(const std::vector<ColumnView>& keys, std::int64_t row) const;

 private:
  struct Source {
    const Transform* transform;
    Type type;
    std::vector<std::size_t> path;
  };

  std::vector<Source> sources_;
  Schema columns_;
};

}  // namespace forage::iceberg
