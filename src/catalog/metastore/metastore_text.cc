#include "catalog/metastore/metastore_text.h"

#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace forage {
namespace {

constexpr const char* kCommentProperty = "comment";

bool IsOwnProperty(std::string_view name) { return name.starts_with("forage."); }

std::string NameOfPart(std::string_view name, std::size_t number) {
  return fmt::format("{}.part.{}", name, number);
}

}  // namespace

bool IsAsciiText(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

std::string StoredComment(std::string_view comment, bool is_escaped, std::size_t length_max) {
  const auto units = icu::UnicodeString::fromUTF8(comment);
  icu::UnicodeString stored;
  for (std::int32_t i = 0; i < units.length(); i = units.moveIndex32(i, 1)) {
    icu::UnicodeString character(units.char32At(i));
    if (is_escaped && (units[i] >= 0x80 || (units[i] == u'\\' && units[i + 1] == u'u'))) {
      std::string escapes;
      for (std::int32_t unit = 0; unit < character.length(); ++unit) {
        escapes += fmt::format("\\u{:04x}", static_cast<int>(character[unit]));
      }
      character = icu::UnicodeString::fromUTF8(escapes);
    }
    if (std::cmp_greater(stored.length() + character.length(), length_max)) break;
    stored += character;
  }
  std::string bytes;
  return stored.toUTF8String(bytes);
}

std::string PlainComment(const std::string& stored, bool is_escaped) {
  if (!is_escaped) return stored;
  constexpr std::int32_t kEscapeLength = 6;
  const auto units = icu::UnicodeString::fromUTF8(stored);
  icu::UnicodeString plain;
  for (std::int32_t i = 0; i < units.length();) {
    const icu::UnicodeString ahead = units.tempSubString(i, kEscapeLength);
    const icu::UnicodeString meant = ahead.startsWith(u"\\u") ? ahead.unescape() : u"";
    plain += meant.isEmpty() ? units[i] : meant[0];
    i += meant.isEmpty() ? 1 : kEscapeLength;
  }
  std::string bytes;
  return plain.toUTF8String(bytes);
}

Properties StoredProperties(const Properties& plain) {
  const bool is_escaped = IsEscaped(plain);
  Properties stored = plain;
  for (const auto& [name, value] : plain) {
    if (name == kCommentProperty && is_escaped) stored[name] = StoredComment(value, true);
    if (!IsOwnProperty(name)) continue;
    const std::string whole = is_escaped ? StoredComment(value, true, SIZE_MAX) : value;
    for (std::size_t begin = 0, number = 1; begin < whole.size(); ++number) {
      std::size_t end = std::min(begin + kStoredTextMax, whole.size());
      // A part ends between two characters, which take up to four bytes.
      for (int back = 0; back < 3 && (whole[end] & 0xC0) == 0x80; ++back) --end;
      stored[number == 1 ? name : NameOfPart(name, number)] = whole.substr(begin, end - begin);
      begin = end;
    }
  }
  return stored;
}

Properties PlainProperties(Properties stored) {
  const bool is_escaped = IsEscaped(stored);
  for (auto& [name, value] : stored) {
    for (std::size_t number = 2; IsOwnProperty(name); ++number) {
      const auto part = stored.extract(NameOfPart(name, number));
      if (!part) break;
      value += part.mapped();
    }
    if (name == kCommentProperty || IsOwnProperty(name)) value = PlainComment(value, is_escaped);
  }
  return stored;
}

}  // namespace forage
