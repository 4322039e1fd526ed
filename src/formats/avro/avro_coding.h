#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/avro/avro_schema.h"

// Avro's binary encoding.
namespace forage::avro {

[[noreturn]] void ThrowDamaged();

inline constexpr std::size_t kLongMaxBytes = 10;

// Returns the end of what it wrote.
inline char* WriteLong(std::int64_t value, char* out) {
  auto zigzag = static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) *out++ = static_cast<char>(zigzag | 0x80);
  *out++ = static_cast<char>(zigzag);
  return out;
}

// Takes values from the front of some bytes, and throws Error if they are damaged.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes), items_left_(bytes.size()) {}

  bool AtEnd() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  // An int, an enum's index and a union's branch are the same.
  std::int64_t Long() {
    std::uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      zigzag |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
    ThrowDamaged();
  }
  bool Boolean() {
    const char byte = Fixed(1)[0];
    if (byte != 0 && byte != 1) ThrowDamaged();
    return byte == 1;
  }
  float Float() { return LoadUnaligned<float>(Fixed(sizeof(float)).data()); }
  double Double() { return LoadUnaligned<double>(Fixed(sizeof(double)).data()); }
  // A string too.
  std::string_view Bytes() { return Fixed(Long()); }
  std::string_view Fixed(std::size_t size) {
    if (size > rest_.size()) ThrowDamaged();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  // The type of the value that comes next. Of a union, this takes the branch's number.
  const Node& Branch(const Node& type) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a schema owns its nodes.
    if (type.kind != Kind::kUnion) return type;
    const auto index = static_cast<std::size_t>(Long());
    if (index >= type.children.size()) ThrowDamaged();
    return *type.children[index];
  }

  // Calls `take` for each item of an array or entry of a map. It must consume that.
  template <typename Take>
  void Items(const Take& take) {
    for (std::size_t count = NextBlockCount(); count > 0; count = NextBlockCount()) {
      while (count-- > 0) take();
    }
  }

  void Skip(const Node& type);

 private:
  std::size_t NextBlockCount();

  std::string_view rest_;
  std::size_t items_left_;
};

// Appends values. An array is a count, the items and a zero, or only the zero.
class Encoder {
 public:
  void Long(std::int64_t value) {
    std::array<char, kLongMaxBytes> room;
    bytes_.append(room.data(), WriteLong(value, room.data()));
  }
  void Boolean(bool value) { bytes_ += static_cast<char>(value); }
  void Float(float value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void Double(double value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void Bytes(std::string_view value) {
    Long(std::ssize(value));
    Fixed(value);
  }
  void Fixed(std::string_view value) { bytes_ += value; }

  // Starts a value of the union ["null", TYPE], and returns whether the value must follow.
  bool Present(bool is_present) {
    Long(is_present ? 1 : 0);
    return is_present;
  }

  template <typename Range, typename Write>
  void Items(Range&& items, const Write& write) {
    const auto count = std::ranges::distance(items);
    if (count > 0) Long(count);
    for (const auto& item : items) write(item);
    Long(0);
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace forage::avro
