#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"

// Valid UTF-8, by code points.
namespace forage::engine {

inline constexpr std::uint64_t kHighBits = 0x8080808080808080;

inline bool IsAscii(std::string_view text) {
  std::uint64_t bits = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) bits |= LoadUnaligned<std::uint64_t>(text.data());
  for (const unsigned char byte : text) bits |= byte;
  return (bits & kHighBits) == 0;
}

constexpr bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

template <bool kUpper>
constexpr char InAsciiCase(char byte) {
  const bool changes = static_cast<unsigned char>(byte - (kUpper ? 'a' : 'A')) < 26;
  return static_cast<char>(byte ^ (changes ? 0x20 : 0));
}

// The size of the first `count` characters, or of all when there are fewer.
inline std::size_t BytesOfCharacters(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text.size();
  std::size_t at = 0;
  for (; count >= 8 && at + 8 <= text.size(); at += 8) {
    const auto word = LoadUnaligned<std::uint64_t>(&text[at]);
    const std::uint64_t starts = ((~word | word << 1) & kHighBits) >> 7;
    count -= starts * (kHighBits >> 7) >> 56;  // The sum of its bytes.
  }
  while (at < text.size() && !(StartsCharacter(text[at]) && count-- == 0)) ++at;
  return at;
}

// Unlike find(), its time stays linear when a long part nearly matches in many places.
inline std::size_t FindText(std::string_view text, std::string_view part, std::size_t from = 0) {
  constexpr std::size_t kShortBytesMax = 32;
  if (part.size() <= kShortBytesMax || from >= text.size()) return text.find(part, from);
  const void* found = memmem(&text[from], text.size() - from, part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

// The text must not be empty.
inline char32_t TakeCodePoint(std::string_view& text) {
  utf8proc_int32_t code_point = static_cast<unsigned char>(text[0]);
  const auto size = code_point < 0x80
                        ? 1
                        : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                           std::ssize(text), &code_point);
  text.remove_prefix(std::max<std::ptrdiff_t>(size, 1));
  return size > 0 ? static_cast<char32_t>(code_point) : U'\uFFFD';
}

inline std::u32string CodePointsOf(std::string_view text) {
  std::u32string code_points;
  code_points.reserve(text.size());
  while (!text.empty()) code_points += TakeCodePoint(text);
  return code_points;
}

inline void AppendCodePoint(char32_t code_point, ByteBuffer& out) {
  if (code_point < 0x80) return out.AppendValue(static_cast<char>(code_point));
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

template <bool kUpper>
void AppendHexByte(unsigned char byte, ByteBuffer& out) {
  constexpr std::string_view kDigits = kUpper ? "0123456789ABCDEF" : "0123456789abcdef";
  out.AppendValue(std::array{kDigits[byte >> 4], kDigits[byte & 15]});
}

}  // namespace forage::engine
