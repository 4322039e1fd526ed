#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"

// Valid UTF-8, by code points.
namespace forage::engine {

inline bool IsAscii(std::string_view text) {
  char bits = 0;
  for (const char byte : text) bits |= byte;
  return (bits & 0x80) == 0;
}

// The size of the first `count` characters, or of all when there are fewer.
inline std::size_t BytesOfCharacters(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text.size();
  return std::ranges::find_if(text,
                              [&](char byte) { return (byte & 0xC0) != 0x80 && count-- == 0; }) -
         text.begin();
}

inline std::u32string CodePointsOf(std::string_view text) {
  std::u32string code_points;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &code_point);
    code_points += size > 0 ? static_cast<char32_t>(code_point) : U'\uFFFD';
    text.remove_prefix(std::max<std::ptrdiff_t>(size, 1));
  }
  return code_points;
}

inline void AppendCodePoint(char32_t code_point, ByteBuffer& out) {
  const auto code = static_cast<utf8proc_int32_t>(code_point);
  char* room = out.Room(4);
  out.Keep(room + utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : '?',
                                       reinterpret_cast<utf8proc_uint8_t*>(room)));
}

// The digit's value in a base of up to 36, or 36 for anything else.
constexpr int DigitValue(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  const int letter = (digit | 0x20) - 'a';
  return letter >= 0 && letter < 26 ? letter + 10 : 36;
}

}  // namespace forage::engine
