#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/infer/symbols.h"
#include "types/calendar.h"

namespace forage {

// A decimal number as it was written. It points into that text.
struct NumberText {
  std::string_view text;  // Without a plus sign.
  std::string_view whole;
  std::string_view fraction;
  std::uint64_t digits = 0;  // Those of both parts as one number. It wraps beyond 19 of them.
  int exponent = 0;
  bool has_exponent = false;
  char sign = 0;

  bool HasLeadingZero() const { return whole.size() > 1 && whole[0] == '0'; }
  bool IsPlainInteger() const { return fraction.empty() && !has_exponent; }
  // The digits that it needs before the point, and those that it was given after it.
  int WholeDigits() const {
    return std::max(
        0, (whole.size() == 1 && whole[0] == '0' ? 0 : static_cast<int>(whole.size())) + exponent);
  }
  int Scale() const { return std::max(0, static_cast<int>(fraction.size()) - exponent); }

  // The value times 10^scale. Nothing if a digit would be lost.
  std::optional<Int128> Unscaled(int precision, int scale) const;
  // A quick form of it for nearly all numbers, which lose no place and fit 64 bits. Nothing for the
  // others.
  [[gnu::always_inline]] std::optional<std::int64_t> UsualUnscaled(int precision, int scale) const {
    const int missing_places = scale - static_cast<int>(fraction.size());
    const int places = static_cast<int>(whole.size()) + scale;
    if (exponent != 0 || missing_places < 0 || places > std::min(precision, 18))
      return std::nullopt;
    auto value = static_cast<std::int64_t>(digits);
    for (int i = 0; i < missing_places; ++i) value *= 10;
    return sign == '-' ? -value : value;
  }
  // Nothing if the number is too large or too small for the type.
  template <typename Floating>
  std::optional<Floating> Nearest() const;
  // A quick test that the nearest double has these digits at its shortest. It misses rare cases.
  bool IsSurelyShortFormOfDouble() const;
  // Whether `value`, the nearest, has these digits, written at its shortest or to as many digits.
  template <typename Floating>
  bool IsShortestFormOf(Floating value) const;
  template <typename Floating>
  bool IsLongFormOf(Floating value) const;
};

// Of a whole text such as "e-7".
std::optional<int> ScanExponent(std::string_view text);

// Moves `at` past some digits, and appends them to a number.
[[gnu::always_inline]] inline std::string_view TakeDigitsInto(const char*& at, const char* end,
                                                              std::uint64_t& number) {
  const char* const begin = at;
  for (; at != end; ++at) {
    const unsigned digit = static_cast<unsigned char>(*at) - '0';
    if (digit > 9) break;
    number = number * 10 + digit;
  }
  return {begin, at};
}

// Both passes over a file call this for most cells. Inlined, its result stays in registers.
[[gnu::always_inline]] inline std::optional<NumberText> ScanNumber(std::string_view text) {
  if (text.empty()) return std::nullopt;
  NumberText number;
  const char* at = text.data();
  const char* const end = at + text.size();
  if (*at == '+' || *at == '-') number.sign = *at++;
  number.text = {number.sign == '+' ? at : text.data(), end};
  number.whole = TakeDigitsInto(at, end, number.digits);
  const bool has_point = at != end && *at == '.';
  if (has_point) {
    ++at;
    number.fraction = TakeDigitsInto(at, end, number.digits);
  }
  if (has_point ? number.fraction.empty() : number.whole.empty()) return std::nullopt;
  if (at != end) {
    const std::optional<int> exponent =
        IsLetterSymbol(*at) ? ScanExponent({at, end}) : std::nullopt;
    if (!exponent) return std::nullopt;
    number.has_exponent = true;
    number.exponent = *exponent;
  }
  return number;
}

// NaN, Infinity and inf, in any letter case.
std::optional<double> ScanNonFinite(std::string_view text);

// "1.234,5" as "1234.5", given the mark ','. Nothing unless the digits are grouped in threes.
std::optional<std::string> WithoutGrouping(std::string_view text, char decimal_mark);

}  // namespace forage
