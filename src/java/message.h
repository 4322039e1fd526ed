#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "types/column_builder.h"
#include "types/column_view.h"

// What forage and its Java worker send each other. Numbers are little-endian. An int or a boolean
// takes four bytes, and a text is its length and its UTF-8.
//
// A column is its count of rows, a byte for each that is 1 for NULL, the values, and then its
// children. A value is as hive_type.h lists it, with a byte for a boolean. For text, binary, arrays
// and maps it is where the value ends, and the bytes of text and binary follow the last one.
namespace forage::java {

inline constexpr std::size_t kMessageMaxBytes = 1 << 30;

class MessageWriter {
 public:
  void WriteInt(std::int32_t value) { bytes_.AppendValue(value); }
  void WriteBoolean(bool value) { WriteInt(value ? 1 : 0); }
  void WriteText(std::string_view text);
  void WriteTexts(const std::vector<std::string>& texts);
  void WriteType(const HiveType& type);
  // The rows from `begin` up to `end`.
  void WriteColumn(const ColumnView& column, std::int64_t begin, std::int64_t end);
  // All its rows, which leaves it empty.
  void WriteColumn(ColumnBuilder& column);
  // What another writer has written.
  void WriteMessage(std::string_view bytes) { bytes_.Append(bytes); }

  std::string_view bytes() const { return bytes_.view(); }

 private:
  ByteBuffer bytes_;
};

// Throws an Error if the message is cut short or damaged.
class MessageReader {
 public:
  explicit MessageReader(ByteBuffer bytes) : bytes_(std::move(bytes)), rest_(bytes_.view()) {}

  std::int32_t ReadInt();
  bool ReadBoolean() { return ReadInt() != 0; }
  std::string ReadText() { return std::string(Take(ReadCount())); }
  HiveType ReadType(int depth = 0);
  // Appends the rows of a column of the builder's type.
  void ReadColumn(ColumnBuilder& to);

 private:
  struct RawColumn;

  std::size_t ReadCount();
  std::string_view Take(std::size_t count);
  RawColumn TakeColumn(const HiveType& type);

  ByteBuffer bytes_;
  std::string_view rest_;
};

}  // namespace forage::java
