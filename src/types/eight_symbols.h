#pragma once

#include <cstdint>

#include "base/byte_buffer.h"

namespace forage {

// Matches eight bytes at once against a shape such as "00:00:00", where 0 is any digit.
class EightSymbols {
 public:
  EightSymbols(const char* text, const char* shape)
      : digits_(LoadUnaligned<std::uint64_t>(text) ^ LoadUnaligned<std::uint64_t>(shape)),
        shape_(LoadUnaligned<std::uint64_t>(shape)) {}

  bool Matches() const {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    // The low four bits are zero in '0', and not in a separator.
    const std::uint64_t separators = (((shape_ & 0x0F * kOnes) + 0x0F * kOnes) >> 4 & kOnes) * 0xFF;
    return ((digits_ | (digits_ + 6 * kOnes)) & 0xF0 * kOnes) == 0 && (digits_ & separators) == 0;
  }
  int PairAt(int index) const {
    return static_cast<int>((digits_ * 10 + (digits_ >> 8)) >> 8 * index & 0xFF);
  }

 private:
  std::uint64_t digits_;
  std::uint64_t shape_;
};

}  // namespace forage
