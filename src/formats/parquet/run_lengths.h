#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/byte_buffer.h"

// Parquet's hybrid of run lengths and packed bits, for levels and for a dictionary's numbers.
// Arrow does not install the header of its own encoder.
namespace forage {

inline constexpr std::size_t kBitPackedGroup = 8;

// Seven bits to a byte, the lowest first.
inline void AppendRunHeader(std::uint64_t header, ByteBuffer& out) {
  for (; header >= 0x80; header >>= 7) out.AppendValue(static_cast<std::uint8_t>(header | 0x80));
  out.AppendValue(static_cast<std::uint8_t>(header));
}

inline void AppendRepeatedRun(std::uint32_t value, std::size_t count, int bit_width,
                              ByteBuffer& out) {
  AppendRunHeader(count << 1, out);
  out.AppendValue(value);
  out.Truncate(out.size() - sizeof value + (bit_width + 7) / 8);
}

// The lowest bits come first. Zeros fill the last group.
template <typename Number>
void AppendPackedBits(std::span<const Number> values, int bit_width, ByteBuffer& out) {
  const std::size_t bytes = (values.size() + kBitPackedGroup - 1) / kBitPackedGroup * bit_width;
  char* at = out.Room(bytes + sizeof(std::uint64_t));
  char* const end = at + bytes;
  std::uint64_t bits = 0;
  int count = 0;
  for (const Number value : values) {
    bits |= static_cast<std::uint64_t>(value) << count;
    count += bit_width;
    if (count < 32) continue;
    std::memcpy(at, &bits, sizeof(std::uint32_t));
    at += sizeof(std::uint32_t);
    bits >>= 32;
    count -= 32;
  }
  for (; at < end; bits >>= 8) *at++ = static_cast<char>(bits);
  out.Keep(end);
}

template <typename Number>
void AppendRuns(std::span<const Number> values, int bit_width, ByteBuffer& out) {
  // Other writers never exceed it, so some readers may count on that.
  constexpr std::size_t kPackedRunMax = 63 * kBitPackedGroup;
  const auto repeats_at = [&](std::size_t at) {
    return at + kBitPackedGroup <= values.size() &&
           std::memcmp(&values[at], &values[at + 1], (kBitPackedGroup - 1) * sizeof(Number)) == 0;
  };
  while (!values.empty()) {
    std::size_t count = 0;
    if (repeats_at(0)) {
      while (repeats_at(count)) count += kBitPackedGroup - 1;
      while (count < values.size() && values[count] == values[0]) ++count;
      AppendRepeatedRun(values[0], count, bit_width, out);
    } else {
      while (count < std::min(values.size(), kPackedRunMax) && !repeats_at(count))
        count += kBitPackedGroup;
      AppendRunHeader(count / kBitPackedGroup << 1 | 1, out);
      count = std::min(count, values.size());
      AppendPackedBits(values.first(count), bit_width, out);
    }
    values = values.subspan(count);
  }
}

}  // namespace forage
