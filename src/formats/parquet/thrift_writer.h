#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/byte_buffer.h"

namespace forage {

// Seven bits to a byte, the lowest first.
inline void AppendVarint(std::uint64_t value, ByteBuffer& out) {
  constexpr std::size_t kVarintMaxBytes = 10;
  char* at = out.Room(kVarintMaxBytes);
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  out.Keep(at);
}

// Appends Thrift's compact protocol, in which Parquet's page headers and footers are written.
// A struct's fields must come in rising order of their ids, at most 15 apart.
class ThriftWriter {
 public:
  enum Type : std::uint8_t {
    kTrue = 1,
    kFalse = 2,
    kInt8 = 3,
    kInt32 = 5,
    kInt64 = 6,
    kBytes = 8,
    kList = 9,
    kStruct = 12,
  };

  explicit ThriftWriter(ByteBuffer& out) : out_(out) {}

  void Boolean(int id, bool value) { StartField(id, value ? kTrue : kFalse); }
  void Int8(int id, int value) {
    StartField(id, kInt8);
    AppendByte(value);
  }
  void Int32(int id, std::int64_t value) {
    StartField(id, kInt32);
    IntegerItem(value);
  }
  void Int64(int id, std::int64_t value) {
    StartField(id, kInt64);
    IntegerItem(value);
  }
  void Bytes(int id, std::string_view value) {
    StartField(id, kBytes);
    BytesItem(value);
  }
  void Struct(int id, const auto& write_fields) {
    StartField(id, kStruct);
    StructItem(write_fields);
  }
  void EmptyStruct(int id) {
    Struct(id, [] {});
  }
  // The items must follow.
  void List(int id, Type item_type, std::size_t count) {
    constexpr std::size_t kLongList = 15;
    StartField(id, kList);
    AppendByte(std::min(count, kLongList) << 4 | item_type);
    if (count >= kLongList) AppendVarint(count, out_);
  }

  void IntegerItem(std::int64_t value) {
    AppendVarint(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63),
                 out_);
  }
  void BytesItem(std::string_view value) {
    AppendVarint(value.size(), out_);
    out_.Append(value);
  }
  void StructItem(const auto& write_fields) {
    const int outer_id = std::exchange(last_id_, 0);
    write_fields();
    AppendByte(0);
    last_id_ = outer_id;
  }
  // Items that another writer has made.
  void ReadyItems(std::string_view items) { out_.Append(items); }

 private:
  void AppendByte(std::size_t value) { out_.AppendValue(static_cast<std::uint8_t>(value)); }
  void StartField(int id, Type type) { AppendByte((id - std::exchange(last_id_, id)) << 4 | type); }

  ByteBuffer& out_;
  int last_id_ = 0;
};

}  // namespace forage
