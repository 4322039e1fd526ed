#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/text/text_layout.h"
#include "types/column_view.h"

namespace forage::hbase {

// The levels of the separators that part a nested value's own items.
inline constexpr std::size_t kCellLevel = 1;
inline constexpr std::size_t kFamilyCellLevel = 3;

// Gives a value the bytes that Hive gives it in a key, a qualifier or a cell. One per thread.
class ValueEncoder {
 public:
  explicit ValueEncoder(const Properties& properties) : layout_(TextLayout::From(properties)) {}

  // Of a value that is not NULL, and valid until the next call. Throws an Error, with no place, if
  // the bytes would read back as another value.
  std::string_view Encode(const ColumnView& column, std::int64_t row, bool is_binary,
                          std::size_t level = kCellLevel) {
    if (column.kind() == TypeKind::kString && !layout_.escape) return column.Bytes(row);
    return Build(column, row, is_binary, level);
  }

 private:
  std::string_view Build(const ColumnView& column, std::int64_t row, bool is_binary,
                         std::size_t level);
  void AppendBigEndian(const ColumnView& column, std::int64_t row);
  void AppendText(const ColumnView& column, std::int64_t row, std::size_t level);
  void AppendString(std::string_view text);
  void AppendNested(const ColumnView& column, std::int64_t row, std::size_t level);
  void AppendItem(const ColumnView& column, std::int64_t row, std::size_t level);

  TextLayout layout_;
  std::size_t top_level_ = kCellLevel;
  ByteBuffer bytes_;
};

}  // namespace forage::hbase
