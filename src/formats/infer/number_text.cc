#include "formats/infer/number_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <ranges>
#include <type_traits>

#include "base/text.h"
#include "formats/infer/symbols.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// From the first digit that is not zero to the last. A point may lie between them.
std::string_view SignificantPart(std::string_view number) {
  const auto is_significant = [](char symbol) { return symbol >= '1' && symbol <= '9'; };
  const auto* end = std::ranges::find_if(number, IsLetterSymbol);
  const auto* begin = std::find_if(number.begin(), end, is_significant);
  while (end != begin && !is_significant(end[-1])) --end;
  return {begin, end};
}

bool HaveSameDigits(std::string_view left, std::string_view right) {
  const auto digits = std::views::filter([](char symbol) { return symbol != '.'; });
  return std::ranges::equal(SignificantPart(left) | digits, SignificantPart(right) | digits);
}

constexpr std::size_t kExactPlacesMax = 22;  // A double holds no higher power of ten exactly.

constexpr auto kPowersOfFive = [] {
  std::array<std::int64_t, kExactPlacesMax + 1> powers = {1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 5;
  return powers;
}();

// Whether the nearest double prints as `digits` with so many decimal places. That is so if those
// digits are the nearest to the double, and if it is not also the nearest to a number with one
// digit fewer. Exact integers settle that several times faster than parsing and printing do. It
// gives false for ties, and for numbers outside the usual range.
bool IsSurelyShortestDouble(std::uint64_t digits, std::size_t places) {
  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 52;
  constexpr int kShiftMax = 58;
  if (places > kExactPlacesMax || digits % 10 == 0) return false;
  // All distances are in units that make these two whole: the step between doubles, and 10^-places.
  const std::int64_t double_step = kPowersOfFive[places];
  const auto bits =
      std::bit_cast<std::uint64_t>(static_cast<double>(digits) / static_cast<double>(double_step));
  const int shift = 1075 - static_cast<int>(bits >> 52);
  if (shift < 0 || shift > kShiftMax) return false;
  const std::int64_t digit_step = std::int64_t{1} << shift;

  // The division may be off by a step. Both products wrap, but their difference is small.
  std::uint64_t significand = (bits & (kLeadingBit - 1)) | kLeadingBit;
  auto error = static_cast<std::int64_t>(significand * double_step - (digits << shift));
  const int correction = (2 * error < -double_step ? 1 : 0) - (2 * error > double_step ? 1 : 0);
  significand += correction;
  error += correction * double_step;

  const std::int64_t above_shorter = static_cast<std::int64_t>(digits % 10) * digit_step + error;
  const std::int64_t to_shorter = std::min(above_shorter, 10 * digit_step - above_shorter);
  return significand > kLeadingBit && significand < 2 * kLeadingBit &&
         2 * std::abs(error) < std::min(double_step, digit_step) && 2 * to_shorter > double_step;
}

}  // namespace

bool NumberText::IsSurelyShortFormOfDouble() const {
  constexpr std::size_t kUnwrappedDigitsMax = 19;
  if (has_exponent) return false;
  std::size_t count = whole.size() + fraction.size();
  if (count > kUnwrappedDigitsMax && whole == "0")
    count -= 1 + std::min(fraction.find_first_not_of('0'), fraction.size());
  return count <= kUnwrappedDigitsMax && IsSurelyShortestDouble(digits, fraction.size());
}

std::optional<Int128> NumberText::Unscaled(int precision, int scale) const {
  if (const auto usual = UsualUnscaled(precision, scale)) return *usual;
  int places_left = static_cast<int>(whole.size()) + exponent + scale;
  Int128 value = 0;
  int count = 0;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (places_left-- <= 0) {
        if (digit != '0') return std::nullopt;
      } else if (count > 0 || digit != '0') {
        if (++count > precision) return std::nullopt;
        value = value * 10 + (digit - '0');
      }
    }
  }
  if (count > 0 && places_left > 0) {
    if (count + places_left > precision) return std::nullopt;
    value *= PowerOfTen(places_left);
  }
  return sign == '-' ? -value : value;
}

template <typename Floating>
std::optional<Floating> NumberText::Nearest() const {
  Floating value = 0;
  const bool is_in_range =
      std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  return is_in_range ? std::optional(value) : std::nullopt;
}

template <typename Floating>
bool NumberText::IsShortestFormOf(Floating value) const {
  if (!has_exponent && whole.size() + fraction.size() <= std::numeric_limits<Floating>::digits10) {
    return true;
  }
  if (std::is_same_v<Floating, double> && IsSurelyShortFormOfDouble()) return true;
  std::array<char, 32> room;
  const char* end =
      std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific).ptr;
  return HaveSameDigits(text, {room.data(), end});
}

template <typename Floating>
bool NumberText::IsLongFormOf(Floating value) const {
  const auto count = std::ranges::count_if(SignificantPart(text), IsDigitSymbol);
  std::array<char, 64> room;
  const auto written = std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific,
                                     static_cast<int>(count) - 1);
  return written.ec == std::errc() && HaveSameDigits(text, {room.data(), written.ptr});
}

template std::optional<float> NumberText::Nearest() const;
template std::optional<double> NumberText::Nearest() const;
template bool NumberText::IsShortestFormOf(float) const;
template bool NumberText::IsShortestFormOf(double) const;
template bool NumberText::IsLongFormOf(float) const;
template bool NumberText::IsLongFormOf(double) const;

std::optional<int> ScanExponent(std::string_view text) {
  constexpr int kExponentMax = 1'000'000;  // Far beyond every type, and safe to add to.
  Symbols rest(text);
  if (rest.TakeOneOf("eE") == 0) return std::nullopt;
  const bool shrinks = rest.TakeOneOf("+-") == '-';
  const std::string_view digits = rest.TakeDigits();
  if (digits.empty() || !rest.IsEmpty()) return std::nullopt;
  int exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kExponentMax);
  return shrinks ? -exponent : exponent;
}

std::optional<double> ScanNonFinite(std::string_view text) {
  if (text.size() > std::string_view("-infinity").size()) return std::nullopt;
  Symbols rest(text);
  const double sign = rest.TakeOneOf("+-") == '-' ? -1 : 1;
  if (EqualsIgnoreCase(text, "nan")) return std::numeric_limits<double>::quiet_NaN();
  if (EqualsIgnoreCase(rest.text(), "inf") || EqualsIgnoreCase(rest.text(), "infinity")) {
    return sign * std::numeric_limits<double>::infinity();
  }
  return std::nullopt;
}

std::optional<std::string> WithoutGrouping(std::string_view text, char decimal_mark) {
  Symbols rest(text);
  const char sign = rest.TakeOneOf("+-");
  const std::string_view first = rest.TakeDigits();
  std::string plain = (sign == 0 ? "" : std::string(1, sign)).append(first);
  while (rest.TakeOneOf(decimal_mark == ',' ? ". '" : ", '") != 0 || rest.Take("\u00A0") ||
         rest.Take("\u202F")) {
    const std::string_view group = rest.TakeDigits();
    if (first.empty() || first.size() > 3 || group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (rest.Take({&decimal_mark, 1})) plain += '.';
  return plain.append(rest.text());
}

}  // namespace forage
