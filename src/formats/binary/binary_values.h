#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/containers/writables.h"
#include "formats/read/file_reader.h"
#include "formats/read/local_clock.h"
#include "formats/read/text_repair.h"
#include "types/column_builder.h"

namespace forage {

// In an RCFile an empty cell is NULL, so this byte, which is not UTF-8, is the empty string.
inline constexpr std::string_view kEmptyStringCell = "\xBF";
// A timestamp's first word has the low 31 bits of its seconds, and this bit if more follows.
inline constexpr std::uint32_t kTimestampGoesOn = 1U << 31;

// A timestamp's nanoseconds are stored with their nine digits reversed. It is its own inverse.
constexpr std::int32_t ReverseNineDigits(std::int32_t number) {
  if (number == 0) return 0;
  std::int32_t reversed = 0;
  for (int digit = 0; digit < 9; ++digit, number /= 10) reversed = reversed * 10 + number % 10;
  return reversed;
}

// The fields of a struct or a row. Before each eight, a byte tells which of them are not NULL.
class BinaryFields {
 public:
  explicit BinaryFields(std::string_view bytes) : in_(bytes) {}

  // The next field's bytes. Nothing if it is NULL, or was added after the struct was written.
  std::optional<std::string_view> Next(const HiveType& type);
  // Whether any later field is not NULL.
  bool HasMore() const;

 private:
  WritableInput in_;
  unsigned present_ = 0;
  std::size_t index_ = 0;
};

// Reads single values. One that its type cannot hold is NULL, and bytes of another type throw.
class BinaryValues {
 public:
  explicit BinaryValues(const FileRead& read);

  // `bytes` lacks the length that a string or a nested value has inside a struct.
  void Append(std::optional<std::string_view> bytes, ColumnBuilder& column);
  void AppendCells(std::span<const std::string_view> cells, ColumnBuilder& column);

 private:
  bool AppendScalar(std::string_view bytes, ColumnBuilder& column);
  bool AppendFixed(WritableInput& in, ColumnBuilder& column);
  void AppendItems(std::string_view bytes, ColumnBuilder& column);

  std::optional<LocalClock> clock_;  // Nothing if times are stored as they are shown.
  TextRepair repair_;
};

}  // namespace forage
