#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <numeric>

namespace forage {
namespace {

char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
char UpperAscii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

struct DecodedCharacter {
  utf8proc_int32_t code_point = -1;  // -1 for a byte that is not UTF-8.
  std::size_t length_bytes = 1;
};

DecodedCharacter FirstCharacter(std::string_view text) {
  DecodedCharacter character;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &character.code_point);
  if (length > 0) character.length_bytes = length;
  return character;
}

std::size_t EditDistance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (LowerAscii(c) == LowerAscii(right[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string ToLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerAscii);
  return result;
}

std::string ToUpper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperAscii);
  return result;
}

bool EqualsIgnoreCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, LowerAscii, LowerAscii);
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return text.substr(0, 0);
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string WithoutBackticks(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('`') || !name.ends_with('`')) return std::string(name);
  return ReplaceAll(name.substr(1, name.size() - 2), "``", "`");
}

std::uint64_t StableHash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<std::uint8_t>(c)) * 0x100000001b3;
  return hash;
}

std::string WithoutTrailingZeros(std::string number) {
  if (number.find('.') == std::string::npos) return number;
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number;
}

std::string PercentDecode(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint8_t byte = 0;
    const char* digits = &text[i] + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      result += static_cast<char>(byte);
      i += 2;
    } else {
      result += text[i];
    }
  }
  return result;
}

std::optional<std::int64_t> ParseInteger(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

bool IsValidUtf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

std::size_t CountCharacters(std::string_view utf8) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  std::size_t count = 0;
  for (std::uint64_t word = 0; utf8.size() >= sizeof word; utf8.remove_prefix(sizeof word)) {
    std::memcpy(&word, utf8.data(), sizeof word);
    // A bit for each byte that starts a character. The product adds them up in its top byte.
    count += ((~word >> 7 | word >> 6) & kLowBits) * kLowBits >> 56;
  }
  return count + std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::size_t DisplayWidth(std::string_view utf8) {
  std::size_t width = 0;
  while (!utf8.empty()) {
    const DecodedCharacter character = FirstCharacter(utf8);
    width += character.code_point < 0 ? 1 : utf8proc_charwidth(character.code_point);
    utf8.remove_prefix(character.length_bytes);
  }
  return width;
}

std::string Printable(std::string_view value) {
  std::string result;
  while (!value.empty()) {
    const auto [code_point, length_bytes] = FirstCharacter(value);
    if (code_point == '\n') {
      result += "\\n";
    } else if (code_point == '\t') {
      result += "\\t";
    } else if (code_point == '\r') {
      result += "\\r";
    } else if (code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0)) {
      for (const char byte : value.substr(0, length_bytes)) {
        result += fmt::format("\\x{:02X}", static_cast<std::uint8_t>(byte));
      }
    } else {
      result += value.substr(0, length_bytes);
    }
    value.remove_prefix(length_bytes);
  }
  return result;
}

std::string Quoted(std::string_view value) {
  constexpr std::size_t kShownCharacters = 80;
  std::size_t end = 0;
  for (std::size_t shown = 0; shown < kShownCharacters && end < value.size(); ++shown) {
    end += FirstCharacter(value.substr(end)).length_bytes;
  }
  return fmt::format("'{}{}'", Printable(value.substr(0, end)), end < value.size() ? "…" : "");
}

std::string NearNameHint(std::string_view name, const std::vector<std::string>& candidates,
                         std::string_view otherwise) {
  constexpr std::size_t kLongestName = 256;
  const std::string* nearest = nullptr;
  std::size_t distance_limit = std::min<std::size_t>(name.size() / 4 + 2, name.size());
  for (const std::string& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) > kLongestName) continue;
    const std::size_t distance = EditDistance(name, candidate);
    if (distance < distance_limit) {
      distance_limit = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format("did you mean {}?", Quoted(*nearest)) : std::string(otherwise);
}

std::string WithThousands(std::int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string Counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", WithThousands(number), noun, number == 1 ? "" : "s");
}

std::string HumanBytes(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr auto kUnits = std::to_array({"kB", "MB", "GB", "TB", "PB", "EB"});
  double amount = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; amount >= 1000; ++unit) amount /= 1000;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

}  // namespace forage
