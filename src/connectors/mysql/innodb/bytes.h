#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <typeinfo>

#include "base/byte_buffer.h"
#include "base/error.h"

namespace forage::innodb {

static_assert(std::endian::native == std::endian::little);

// InnoDB's numbers are big-endian.
inline std::uint32_t Read8(const char* at) { return static_cast<std::uint8_t>(*at); }
inline std::uint32_t Read16(const char* at) {
  return __builtin_bswap16(LoadUnaligned<std::uint16_t>(at));
}
inline std::uint32_t Read32(const char* at) {
  return __builtin_bswap32(LoadUnaligned<std::uint32_t>(at));
}
inline std::uint64_t Read64(const char* at) {
  return __builtin_bswap64(LoadUnaligned<std::uint64_t>(at));
}

// Of up to 8 bytes.
inline std::uint64_t ReadNumber(std::string_view bytes) {
  if (bytes.size() == 4) return Read32(bytes.data());
  if (bytes.size() == 8) return Read64(bytes.data());
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

// Whoever knows the page adds it as the place.
[[noreturn, gnu::cold]] void FailDamaged(std::string_view finding, std::string place = "");
// `what` is plural, as in "encrypted tables".
[[noreturn, gnu::cold]] void FailUnsupported(std::string_view what, std::string place = "");

// The `size` bytes at `offset`, or a failure.
inline std::string_view Slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    FailDamaged("an offset points outside its page or value");
  return {bytes.data() + offset, size};
}

// Runs `work`, and puts the place that `describe` gives before that of its Error.
template <typename Describe, typename Work>
auto Placing(const Describe& describe, const Work& work) try {
  return work();
} catch (const Error& error) {
  if (typeid(error) != typeid(Error)) throw;
  error.ThrowAt(describe());
}

}  // namespace forage::innodb
