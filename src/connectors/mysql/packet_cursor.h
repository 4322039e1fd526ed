#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/error.h"

namespace forage::mysql {

[[noreturn, gnu::cold]] inline void FailMalformed() {
  throw Error({.cause = "the server sent a malformed row or event"});
}

// Of up to 8 bytes.
inline std::uint64_t LittleEndian(std::string_view bytes) {
  if (bytes.size() == 4) return LoadUnaligned<std::uint32_t>(bytes.data());
  if (bytes.size() == 8) return LoadUnaligned<std::uint64_t>(bytes.data());
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;)
    number = number << 8 | static_cast<std::uint8_t>(bytes[i]);
  return number;
}

// Reads little-endian numbers and strings from a packet, never past its end.
class PacketCursor {
 public:
  explicit PacketCursor(std::string_view bytes) : rest_(bytes) {}

  bool AtEnd() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view Take(std::size_t size) {
    if (size > rest_.size()) [[unlikely]] {
      FailMalformed();
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename Number>
  Number Take() {
    return LoadUnaligned<Number>(Take(sizeof(Number)).data());
  }

  // In a row of text, this stands in the place of a value.
  bool TakeNull() {
    const bool is_null = rest_.starts_with('\xFB');
    if (is_null) rest_.remove_prefix(1);
    return is_null;
  }

  // Dates and times leave out their last parts when those are zero.
  template <typename Number>
  Number TakeOrZero() {
    return AtEnd() ? 0 : Take<Number>();
  }

  // A number of one byte, or of 2, 3 or 8 after a byte that says which.
  std::uint64_t TakeCount() {
    const std::uint64_t first = Take<std::uint8_t>();
    if (first < 0xFC) [[likely]] {
      return first;
    }
    return LittleEndian(Take(first == 0xFC ? 2 : first == 0xFD ? 3 : 8));
  }

  std::string_view TakeCounted() { return Take(TakeCount()); }

 private:
  std::string_view rest_;
};

}  // namespace forage::mysql
