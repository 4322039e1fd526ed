#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "types/hive_type.h"

namespace forage {

// Builds an Arrow array of a Hive type with inlined appends. Each row takes exactly one call of
// AppendNull, AppendBoolean, Append, AppendBytes or EndValue, whichever suits the type.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(HiveType type);

  const HiveType& type() const { return type_; }
  std::int64_t size() const { return size_; }

  void AppendNull();
  void AppendBoolean(bool value) { Append<std::uint8_t>(value ? 1 : 0); }

  // Fixed-width kinds, as the type that hive_type.h lists; Int128 for those stored as decimal128.
  template <typename Number>
  void Append(Number value) {
    values_.AppendValue(value);
    ++size_;
  }

  void AppendBytes(std::string_view value) {
    bytes_.Append(value);
    Append(static_cast<std::int32_t>(bytes_.size()));
  }

  // A value may also be built in place: text in bytes(), a nested value in children().
  // EndValue() then closes it.
  ByteBuffer& bytes() { return bytes_; }
  std::vector<ColumnBuilder>& children() { return children_; }
  void EndValue();

  // These two are for a value that is not NULL or nested. Its bytes are as a batch holds them.
  std::string_view BytesAt(std::int64_t row) const;
  void RemoveLast();

  // Leaves the builder empty and ready for more.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  bool HasOffsets() const;
  std::size_t ValueWidth() const;
  void Start();

  HiveType type_;
  std::int64_t size_ = 0;
  ByteBuffer values_;  // Or offsets.
  ByteBuffer bytes_;
  std::vector<std::int32_t> null_rows_;
  std::vector<ColumnBuilder> children_;
};

class BatchBuilder {
 public:
  explicit BatchBuilder(const Schema& schema);

  std::vector<ColumnBuilder>& columns() { return columns_; }

  // Every column must hold `row_count` rows. Leaves the builder empty and ready for more.
  std::shared_ptr<arrow::RecordBatch> Finish(std::int64_t row_count);

 private:
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<ColumnBuilder> columns_;
};

}  // namespace forage
