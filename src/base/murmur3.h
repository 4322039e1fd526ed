#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// MurmurHash3's 32-bit form for x86. Hive's version of it has std::int8_t for `TailByte`, and so
// extends the signs of the bytes after the last whole word.
template <typename TailByte = std::uint8_t>
std::uint32_t Murmur3(std::string_view bytes, std::uint32_t seed = 0) {
  const auto scramble = [](std::uint32_t word) {
    return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
  };
  std::uint32_t hash = seed;
  std::size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    hash =
        std::rotl(hash ^ scramble(LoadUnaligned<std::uint32_t>(&bytes[at])), 13) * 5 + 0xE6546B64U;
  }
  std::uint32_t tail = 0;
  for (int shift = 0; at < bytes.size(); ++at, shift += 8) {
    tail ^= static_cast<std::uint32_t>(static_cast<TailByte>(bytes[at])) << shift;
  }
  hash ^= scramble(tail) ^ static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

}  // namespace forage
