#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/read/file_reader.h"
#include "formats/read/text_repair.h"
#include "formats/read/timestamp_formats.h"
#include "formats/text/text_layout.h"
#include "types/column_builder.h"

namespace forage {

// Reads single fields as LazySimpleSerDe does: what cannot be parsed is NULL, never an error.
class DelimitedValues {
 public:
  explicit DelimitedValues(const FileRead& read);

  const TextLayout& layout() const { return layout_; }
  bool HasTimestampPatterns() const { return timestamps_.HasPatterns(); }

  // Whether there are separators enough for the type. The second refuses one that has too few.
  bool CanNest(const HiveType& type) const;
  void CheckNesting(const Column& column) const;

  // Finds the fields of a row that has `count` columns. It may have fewer.
  void SplitRow(std::string_view row, std::size_t count,
                std::vector<std::string_view>& fields) const;

  // Gives each column the field at its position, or NULL if there is none.
  void AppendFields(std::span<const std::string_view> fields,
                    std::span<const std::size_t> positions, std::span<ColumnBuilder> columns);

  // `level` is that of the separator which parts a nested value's own items.
  void Append(std::string_view field, ColumnBuilder& column, std::size_t level = 1);

 private:
  class Items;

  bool AppendScalar(std::string_view field, ColumnBuilder& column);
  void AppendMap(std::string_view field, ColumnBuilder& column, std::size_t level);
  std::string_view Unescaped(std::string_view field);

  TextLayout layout_;
  TimestampFormats timestamps_;
  TextRepair repair_;
  ByteBuffer unescaped_;
};

// Appends the bytes that base64 text stands for, or the text itself if it is not base64.
void AppendBase64OrBytes(std::string_view text, ColumnBuilder& column);

}  // namespace forage
