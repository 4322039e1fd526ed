#pragma once

#include <endian.h>

#include <cstdint>

namespace forage {

// Turns a 128-bit number into its bytes with the highest first, and back.
inline unsigned __int128 BigEndian128(unsigned __int128 value) {
  return static_cast<unsigned __int128>(htobe64(static_cast<std::uint64_t>(value))) << 64 |
         htobe64(static_cast<std::uint64_t>(value >> 64));
}

}  // namespace forage
