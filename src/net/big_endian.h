#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

// Numbers as Java writes them.
namespace forage::net {

// These two take from the front of `bytes`, and throw Error if it is too short.
inline std::string_view TakeBytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Error({.cause = "the data is malformed or cut off"});
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

inline std::uint64_t TakeBigEndian(std::string_view& bytes, std::size_t count) {
  std::uint64_t number = 0;
  for (const unsigned char byte : TakeBytes(bytes, count)) number = number << 8 | byte;
  return number;
}

inline std::string BigEndian32(std::uint32_t number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

}  // namespace forage::net
