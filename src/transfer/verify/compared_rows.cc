#include "transfer/verify/compared_rows.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/text.h"
#include "transfer/table/partition_values.h"
#include "transfer/verify/canonical_json.h"
#include "transfer/verify/row_sketch.h"
#include "types/column_builder.h"
#include "types/exact_conversion.h"
#include "types/value_format.h"
#include "types/value_text.h"
#include "types/whole_number.h"

namespace forage {
namespace {

// A value starts with a byte: one of these two, or else its size plus one.
constexpr std::uint8_t kNullMark = 0;
constexpr std::uint8_t kCutMark = 255;

constexpr std::size_t kCutDigestBytes = sizeof(XXH128_hash_t);
constexpr std::size_t kWholeBytesMax = 96;
constexpr std::size_t kCutTextBytes = kWholeBytesMax - kCutDigestBytes;
constexpr std::size_t kWholePartitionBytesMax = 253;  // Any that can name a folder.

std::size_t WholeBytesMax(const ComparedColumn& column) {
  if (column.form == ComparedForm::kInteger) return sizeof(std::int64_t);
  if (column.form == ComparedForm::kFixed) return FixedWidthOf(column.target_type.kind);
  return column.is_partition ? kWholePartitionBytesMax : kWholeBytesMax;
}

template <typename Number>
char* WriteComparedNumber(Number value, char* out) {
  *out = sizeof value + 1;
  std::memcpy(out + 1, &value, sizeof value);
  return out + 1 + sizeof value;
}

[[gnu::always_inline]] inline char* WriteComparedBytes(std::string_view value,
                                                       const ComparedColumn& column, char* out) {
  const bool is_partition = column.is_partition;
  if (column.names_folder && column.expression && IsDefaultPartitionText(value)) {
    *out = kNullMark;
    return out + 1;
  }
  if (value.size() <= (is_partition ? kWholePartitionBytesMax : kWholeBytesMax)) {
    *out = static_cast<char>(value.size() + 1);
    CopyBytes(out + 1, value.data(), value.size());
    return out + 1 + value.size();
  }
  const XXH128_hash_t digest = XXH3_128bits(value.data(), value.size());
  *out = static_cast<char>(kCutMark);
  std::memcpy(out + 1, &digest, kCutDigestBytes);
  std::memcpy(out + 1 + kCutDigestBytes, value.data(), kCutTextBytes);
  return out + 1 + kWholeBytesMax;
}

char* WriteComparedFixed(const ColumnView& view, std::int64_t row, char* out) {
  switch (FixedWidthOf(view.kind())) {
    case 4:
      return WriteComparedNumber(view.Value<std::int32_t>(row), out);
    case 8:
      return WriteComparedNumber(view.Value<std::int64_t>(row), out);
    default:
      return WriteComparedNumber(view.Value<Int128>(row), out);
  }
}

[[gnu::noinline]] char* WriteSpelledOut(const ComparedColumn& column, Side side,
                                        const ColumnView& view, std::int64_t row, char* out) {
  const HiveType& other = side == Side::kSource ? column.target_type : column.source_type;
  std::string text;
  if (view.type().IsNested()) {
    ByteBuffer json;
    AppendJsonValue(view, row, json);
    text = CanonicalJson(json.view());
  } else if (column.form == ComparedForm::kJson) {
    text = CanonicalJson(ScalarText(view, row));
  } else {
    text = NeutralText(view, row, other);
    if (other.kind == TypeKind::kFloat) text = WithoutExponent<float>(text);
    if (other.kind == TypeKind::kDouble) text = WithoutExponent<double>(text);
  }
  return WriteComparedBytes(text, column, out);
}

std::string FixedValueText(const HiveType& type, std::string_view bytes) {
  ColumnBuilder builder(type);
  if (bytes.size() == 4) builder.Append(LoadUnaligned<std::int32_t>(bytes.data()));
  if (bytes.size() == 8) builder.Append(LoadUnaligned<std::int64_t>(bytes.data()));
  if (bytes.size() == 16) builder.Append(LoadUnaligned<Int128>(bytes.data()));
  const auto array = builder.Finish();
  return ScalarText(ColumnView(type, *array), 0);
}

}  // namespace

std::size_t ComparedRowBytesMax(const Comparison& comparison) {
  std::size_t bytes = 0;
  for (const ComparedColumn& column : comparison.columns) bytes += 1 + WholeBytesMax(column);
  return bytes;
}

ComparedRows::ComparedRows(const Comparison& comparison, Side side, const Batch& batch)
    : comparison_(comparison),
      side_(side),
      room_(ComparedRowBytesMax(comparison) + kRowPaddingBytes) {
  for (const ComparedColumn& column : comparison.columns) {
    if (side == Side::kTarget) {
      views_.emplace_back(column.target_type, *batch->column_data()[column.target_index]);
    } else if (column.expression) {
      computed_.push_back(column.expression->Evaluate(batch));
      views_.emplace_back(column.source_type, *computed_.back());
    } else {
      views_.emplace_back(column.source_type, *batch->column_data()[column.source_index]);
    }
  }
}

char* ComparedRows::WriteValues(std::size_t first, std::size_t end, std::int64_t row,
                                char* out) const {
  const ComparedColumn* columns = comparison_.columns.data();
  const ColumnView* views = views_.data();
  for (std::size_t i = first; i < end; ++i) {
    const ComparedColumn& column = columns[i];
    const ColumnView& view = views[i];
    if (view.IsNull(row)) {
      *out++ = kNullMark;
    } else if (column.form == ComparedForm::kBytes) {
      out = WriteComparedBytes(view.Bytes(row), column, out);
    } else if (column.form == ComparedForm::kInteger) {
      out = WriteComparedNumber(IntegerAt(view, row), out);
    } else if (column.form == ComparedForm::kFixed) {
      out = WriteComparedFixed(view, row, out);
    } else {
      out = WriteSpelledOut(column, side_, view, row, out);
    }
  }
  return out;
}

ComparedRow ComparedRows::At(std::int64_t row) {
  const std::size_t first_partition = views_.size() - comparison_.partition_columns.size();
  char* begin = room_.data();
  char* key_end = WriteValues(0, comparison_.key_count, row, begin);
  char* partition = WriteValues(comparison_.key_count, first_partition, row, key_end);
  char* end = WriteValues(first_partition, views_.size(), row, partition);
  std::memset(end, 0, kRowPaddingBytes);
  return {{begin, end}, {begin, key_end}, {partition, end}};
}

std::vector<std::string_view> SplitComparedValues(std::string_view bytes) {
  std::vector<std::string_view> values;
  while (!bytes.empty()) {
    const auto mark = static_cast<std::uint8_t>(bytes[0]);
    values.push_back(
        bytes.substr(0, mark == kCutMark ? 1 + kWholeBytesMax : std::max<std::size_t>(mark, 1)));
    bytes.remove_prefix(values.back().size());
  }
  return values;
}

ShownValue ShowComparedValue(const ComparedColumn& column, std::string_view bytes) {
  const auto mark = static_cast<std::uint8_t>(bytes[0]);
  if (mark == kNullMark) return {};
  const bool is_cut = mark == kCutMark;
  bytes.remove_prefix(is_cut ? 1 + kCutDigestBytes : 1);
  if (column.form == ComparedForm::kInteger) {
    return {std::to_string(LoadUnaligned<std::int64_t>(bytes.data()))};
  }
  if (column.form == ComparedForm::kFixed) return {FixedValueText(column.target_type, bytes)};
  const std::string ending = is_cut ? "…" : "";
  if (column.target_type.kind == TypeKind::kBinary) {
    const std::vector<std::uint8_t> numbers(bytes.begin(), bytes.end());
    return {fmt::format("0x{:02X}{}", fmt::join(numbers, ""), ending)};
  }
  // The cut may have split a character.
  for (int dropped = 0; is_cut && dropped < 3 && !IsValidUtf8(bytes); ++dropped) {
    bytes.remove_suffix(1);
  }
  return {(IsValidUtf8(bytes) ? std::string(bytes) : Printable(bytes)) + ending,
          column.form != ComparedForm::kJson};
}

}  // namespace forage
