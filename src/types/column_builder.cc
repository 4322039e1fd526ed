#include "types/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <limits>
#include <utility>

#include "base/error.h"
#include "types/arrow_form.h"
#include "types/column_view.h"

namespace forage {
namespace {

class AdoptedBuffer : public arrow::Buffer {
 public:
  explicit AdoptedBuffer(ByteBuffer bytes)
      : arrow::Buffer(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                      static_cast<std::int64_t>(bytes.size())),
        bytes_(std::move(bytes)) {}

 private:
  ByteBuffer bytes_;
};

// The next batch is likely as large as this one, so its room is made in one step.
std::shared_ptr<arrow::Buffer> HandOver(ByteBuffer& bytes) {
  constexpr std::size_t kRoomMaxBytes = 4 << 20;
  ByteBuffer next;
  next.Room(std::min(bytes.size() + bytes.size() / 16, kRoomMaxBytes));
  bytes.Room(0);  // Arrow wants an address even for no bytes.
  return std::make_shared<AdoptedBuffer>(std::exchange(bytes, std::move(next)));
}

ByteBuffer FilledBits(std::int64_t bit_count, int byte) {
  ByteBuffer bits;
  const std::size_t size = (bit_count + 7) / 8;
  bits.Keep(static_cast<char*>(std::memset(bits.Room(size), byte, size)) + size);
  return bits;
}

void FlipBit(ByteBuffer& bits, std::int64_t index) {
  bits.data()[index >> 3] ^= static_cast<char>(1 << (index & 7));
}

}  // namespace

ColumnBuilder::ColumnBuilder(HiveType type) : type_(std::move(type)) {
  for (const HiveType& child : type_.children) children_.emplace_back(child);
  Start();
}

bool ColumnBuilder::HasOffsets() const {
  return type_.IsText() || type_.kind == TypeKind::kBinary || type_.kind == TypeKind::kArray ||
         type_.kind == TypeKind::kMap;
}

std::size_t ColumnBuilder::ValueWidth() const {
  return type_.kind == TypeKind::kBoolean ? 1 : FixedWidthOf(type_.kind);
}

void ColumnBuilder::Start() {
  size_ = 0;
  null_rows_.clear();
  values_.Truncate(0);
  if (HasOffsets()) values_.AppendValue<std::int32_t>(0);
}

void ColumnBuilder::AppendNull() {
  null_rows_.push_back(static_cast<std::int32_t>(size_));
  if (type_.kind == TypeKind::kStruct) {
    for (ColumnBuilder& field : children_) field.AppendNull();
  }
  if (HasOffsets() || type_.kind == TypeKind::kStruct) {
    EndValue();
    return;
  }
  const std::size_t width = ValueWidth();
  values_.Keep(static_cast<char*>(std::memset(values_.Room(width), 0, width)) + width);
  ++size_;
}

void ColumnBuilder::EndValue() {
  if (type_.kind == TypeKind::kStruct) {
    ++size_;
  } else {
    Append(static_cast<std::int32_t>(children_.empty() ? bytes_.size() : children_[0].size()));
  }
}

std::string_view ColumnBuilder::BytesAt(std::int64_t row) const {
  if (!HasOffsets()) return values_.view().substr(row * ValueWidth(), ValueWidth());
  const auto offset = [&](std::int64_t index) {
    return LoadUnaligned<std::int32_t>(values_.view().data() + index * sizeof(std::int32_t));
  };
  return bytes_.view().substr(offset(row), offset(row + 1) - offset(row));
}

void ColumnBuilder::RemoveLast() {
  if (HasOffsets()) bytes_.Truncate(bytes_.size() - BytesAt(size_ - 1).size());
  values_.Truncate(values_.size() - (HasOffsets() ? sizeof(std::int32_t) : ValueWidth()));
  --size_;
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  if (bytes_.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Error({.cause = "one batch of a column holds over 2 GB", .fix = "use smaller values"});
  }
  auto array = arrow::ArrayData::Make(ArrowTypeOf(type_), size_, {nullptr}, std::ssize(null_rows_));
  if (!null_rows_.empty() && type_.kind != TypeKind::kVoid) {
    ByteBuffer validity = FilledBits(size_, 0xFF);
    for (const std::int32_t row : null_rows_) FlipBit(validity, row);
    array->buffers[0] = std::make_shared<AdoptedBuffer>(std::move(validity));
  }
  if (type_.kind == TypeKind::kBoolean) {
    ByteBuffer bits = FilledBits(size_, 0);
    for (std::int64_t row = 0; row < size_; ++row) {
      if (values_.data()[row] != 0) FlipBit(bits, row);
    }
    array->buffers.push_back(std::make_shared<AdoptedBuffer>(std::move(bits)));
  } else if (type_.kind != TypeKind::kVoid && type_.kind != TypeKind::kStruct) {
    array->buffers.push_back(HandOver(values_));
  }
  if (type_.IsText() || type_.kind == TypeKind::kBinary) array->buffers.push_back(HandOver(bytes_));

  for (ColumnBuilder& child : children_) array->child_data.push_back(child.Finish());
  if (type_.kind == TypeKind::kMap) {
    array->child_data = {arrow::ArrayData::Make(array->type->field(0)->type(),
                                                array->child_data[0]->length, {nullptr},
                                                array->child_data, 0)};
  }
  Start();
  return array;
}

BatchBuilder::BatchBuilder(const Schema& schema) : arrow_schema_(ArrowSchemaOf(schema)) {
  for (const Column& column : schema) columns_.emplace_back(column.type);
}

std::shared_ptr<arrow::RecordBatch> BatchBuilder::Finish(std::int64_t row_count) {
  arrow::ArrayDataVector arrays;
  for (ColumnBuilder& column : columns_) arrays.push_back(column.Finish());
  return arrow::RecordBatch::Make(arrow_schema_, row_count, std::move(arrays));
}

}  // namespace forage
