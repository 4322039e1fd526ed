#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"

// The encodings of Java's DataOutput and Hadoop's WritableUtils.
namespace forage {

[[noreturn]] void ThrowDamagedRecord();

inline constexpr std::size_t kVLongMaxBytes = 9;

// Takes values from the front of some bytes, and throws Error if too few are left.
class WritableInput {
 public:
  explicit WritableInput(std::string_view bytes = {}) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool AtEnd() const { return rest_.empty(); }

  std::string_view Bytes(std::size_t size) {
    if (size > rest_.size()) ThrowDamagedRecord();
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  template <typename Number>
  Number BigEndian() {
    auto bytes = LoadUnaligned<std::array<char, sizeof(Number)>>(Bytes(sizeof(Number)).data());
    std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  // A small number is one byte. Otherwise the first byte gives the sign and the length.
  std::int64_t VLong() {
    const auto first = static_cast<std::int8_t>(Bytes(1)[0]);
    if (first >= -112) return first;
    const bool is_negative = first < -120;
    std::uint64_t number = 0;
    for (const char byte : Bytes((is_negative ? -120 : -112) - first)) {
      number = number << 8 | static_cast<std::uint8_t>(byte);
    }
    return static_cast<std::int64_t>(is_negative ? ~number : number);
  }

  // Bytes after their length, as Hadoop's Text and BytesWritable store them.
  std::string_view Text() { return Bytes(VLong()); }
  std::string_view Binary() { return Bytes(BigEndian<std::uint32_t>()); }

 private:
  std::string_view rest_;
};

template <typename Number>
void StoreBigEndian(Number number, char* out) {
  std::ranges::reverse_copy(std::bit_cast<std::array<char, sizeof number>>(number), out);
}

template <typename Number>
void AppendBigEndian(Number number, ByteBuffer& out) {
  char* room = out.Room(sizeof number);
  StoreBigEndian(number, room);
  out.Keep(room + sizeof number);
}

inline void AppendVLong(std::int64_t number, ByteBuffer& out) {
  if (number >= -112 && number <= 127) return out.AppendValue(static_cast<char>(number));
  const auto magnitude = static_cast<std::uint64_t>(number < 0 ? ~number : number);
  const int size = (static_cast<int>(std::bit_width(magnitude)) + 7) / 8;
  char* room = out.Room(kVLongMaxBytes);
  *room = static_cast<char>((number < 0 ? -120 : -112) - size);
  StoreBigEndian(magnitude << (64 - 8 * size), room + 1);
  out.Keep(room + 1 + size);
}

inline void AppendWritableText(std::string_view text, ByteBuffer& out) {
  AppendVLong(std::ssize(text), out);
  out.Append(text);
}

inline void AppendWritableBinary(std::string_view bytes, ByteBuffer& out) {
  AppendBigEndian(static_cast<std::uint32_t>(bytes.size()), out);
  out.Append(bytes);
}

// Appends what `write` does, after its length in the form that WritableInput::Binary() reads.
template <typename Write>
void AppendWithLength(ByteBuffer& out, const Write& write) {
  const std::size_t start = out.size();
  out.AppendValue<std::uint32_t>(0);
  write();
  StoreBigEndian(static_cast<std::uint32_t>(out.size() - start - 4), out.data() + start);
}

}  // namespace forage
