#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"

// Searches that look at many bytes at once.
namespace forage {

// Like std::find_if(). The test is also given a vector of bytes, so it must join its terms with |.
template <typename Test>
[[gnu::always_inline]] inline const char* FindByte(const char* at, const char* end, Test test) {
#ifdef __SSE2__
  using Bytes [[gnu::vector_size(16)]] = unsigned char;
  for (; end - at >= 16; at += 16) {
    const unsigned mask = _mm_movemask_epi8(std::bit_cast<__m128i>(test(LoadUnaligned<Bytes>(at))));
    if (mask != 0) return at + std::countr_zero(mask);
  }
#endif
  while (at != end && !test(static_cast<unsigned char>(*at))) ++at;
  return at;
}

// The rest need padded text, which this many readable bytes follow.
inline constexpr std::size_t kMaskBytes = 64;

// Pads the buffer's text with spaces, until it next changes.
inline std::string_view Pad(ByteBuffer& text) {
  std::memset(text.Room(kMaskBytes), ' ', kMaskBytes);
  return text.view();
}

inline std::string_view PaddedCopy(std::string_view text, ByteBuffer& room) {
  room.Truncate(0);
  room.Room(text.size() + kMaskBytes);
  room.Append(text);
  return Pad(room);
}

// A bit for each of 64 bytes, set where the byte is one of those wanted.
template <typename... Bytes>
[[gnu::always_inline]] inline std::uint64_t MaskOf(const char* bytes, Bytes... wanted) {
  std::uint64_t mask = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kMaskBytes; i += 16) {
    const auto part = LoadUnaligned<__m128i>(bytes + i);
    const __m128i equal = (_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted)) | ...);
    mask |= static_cast<std::uint64_t>(_mm_movemask_epi8(equal)) << i;
  }
#else
  for (std::size_t i = 0; i < kMaskBytes; ++i)
    mask |= std::uint64_t{((bytes[i] == wanted) || ...)} << i;
#endif
  return mask;
}

// Like find_first_of() for two or three bytes, but quick where the matches lie close together.
class ByteFinder {
 public:
  ByteFinder(std::string_view padded_text, char first, char second)
      : ByteFinder(padded_text, first, second, second) {}
  ByteFinder(std::string_view padded_text, char first, char second, char third)
      : text_(padded_text), first_(first), second_(second), third_(third) {}

  std::string_view text() const { return text_; }

  // The text's size if there is no match. `from` may not lie before the last match.
  [[gnu::always_inline]] std::size_t Find(std::size_t from) {
    if (from < mask_end_) {
      const std::uint64_t rest = mask_ >> (from + kMaskBytes - mask_end_);
      if (rest != 0) return std::min(from + std::countr_zero(rest), text_.size());
      from = mask_end_;
    }
    for (; from < text_.size(); from += kMaskBytes) {
      mask_ = MaskOf(text_.data() + from, first_, second_, third_);
      mask_end_ = from + kMaskBytes;
      if (mask_ != 0) return std::min(from + std::countr_zero(mask_), text_.size());
    }
    return text_.size();
  }

 private:
  std::string_view text_;
  char first_;
  char second_;
  char third_;
  std::uint64_t mask_ = 0;  // Of the 64 bytes before `mask_end_`.
  std::size_t mask_end_ = 0;
};

}  // namespace forage
