#include "types/value_parse.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string>
#include <utility>

#include "base/text.h"
#include "types/eight_symbols.h"

namespace forage {
namespace {

bool IsAsciiDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsAsciiDigit));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view TrimIfNeeded(std::string_view text) {
  return text.empty() || (text.front() > ' ' && text.back() > ' ') ? text : Trim(text);
}

bool TakeSymbol(std::string_view& text, char symbol) {
  if (!text.starts_with(symbol)) return false;
  text.remove_prefix(1);
  return true;
}

// True for a minus.
bool TakeSign(std::string_view& text) { return !TakeSymbol(text, '+') && TakeSymbol(text, '-'); }

bool TakeNumber(std::string_view& text, std::size_t least_digits, std::size_t most_digits,
                int& number) {
  const std::string_view digits = TakeDigits(text);
  if (digits.size() < least_digits || digits.size() > most_digits) return false;
  number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return true;
}

// Nearly every date starts with exactly yyyy-mm-dd.
inline std::optional<std::int32_t> ParseUsualDate(std::string_view text) {
  const EightSymbols front(&text.front(), "0000-00-");
  const EightSymbols back(&text[2], "00-00-00");
  const CivilDate date = {front.PairAt(0) * 100 + front.PairAt(2), back.PairAt(3), back.PairAt(6)};
  if (!front.Matches() || !back.Matches() || date.month < 1 || date.month > 12 || date.day < 1 ||
      date.day > 31) {
    return std::nullopt;
  }
  return DaysFromCivil(date);
}

// Digits with or without a point, few enough for 64 bits, that need no rounding.
std::optional<Int128> ParseUsualDecimal(std::string_view text, int precision, int scale) {
  const bool negative = TakeSymbol(text, '-');
  if (text.empty() || text.size() > 18 || text == ".") return std::nullopt;
  std::int64_t digits = 0;
  std::size_t point = text.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (IsAsciiDigit(text[i])) {
      digits = digits * 10 + (text[i] - '0');
    } else if (text[i] != '.' || std::exchange(point, i) != text.size()) {
      return std::nullopt;
    }
  }
  const int places = point == text.size() ? 0 : static_cast<int>(text.size() - point - 1);
  if (places > scale || std::cmp_greater(point, precision - scale)) return std::nullopt;
  return (negative ? -digits : digits) * PowerOfTen(scale - places);
}

std::optional<std::int32_t> TakeDate(std::string_view& text) {
  CivilDate date;
  const bool well_formed = TakeNumber(text, 4, 4, date.year) && TakeSymbol(text, '-') &&
                           TakeNumber(text, 1, 2, date.month) && TakeSymbol(text, '-') &&
                           TakeNumber(text, 1, 2, date.day);
  if (!well_formed || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) {
    return std::nullopt;
  }
  return DaysFromCivil(date);
}

template <typename Floating>
std::optional<Floating> ParseAsJava(std::string_view text) {
  text = TrimIfNeeded(text);
  const Floating sign = TakeSign(text) ? -1 : 1;
  if (text == "NaN") return std::numeric_limits<Floating>::quiet_NaN();
  if (text == "Infinity") return sign * std::numeric_limits<Floating>::infinity();
  if (text.empty() || !(IsAsciiDigit(text[0]) || text[0] == '.')) return std::nullopt;
  if ((text.back() | 0x20) == 'd' || (text.back() | 0x20) == 'f') text.remove_suffix(1);
  const bool is_hex = text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
  if (is_hex && (text[2] == '-' || text.find_first_of("pP") == std::string_view::npos)) {
    return std::nullopt;
  }
  Floating value = 0;
  const std::string_view whole = text;
  text.remove_prefix(is_hex ? 2 : 0);
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value,
                                      is_hex ? std::chars_format::hex : std::chars_format::general);
  if (result.ptr != text.data() + text.size()) return std::nullopt;
  if (result.ec == std::errc::result_out_of_range) {  // Java gives infinity or zero.
    const bool huge = std::strtod(std::string(whole).c_str(), nullptr) > 1;
    value = huge ? std::numeric_limits<Floating>::infinity() : 0;
  }
  return sign * value;
}

template <typename Stored, typename Parsed>
bool AppendIfParsed(const std::optional<Parsed>& value, ColumnBuilder& column) {
  if (value) column.Append(static_cast<Stored>(*value));
  return value.has_value();
}

template <typename Integer>
bool AppendParsedInteger(std::string_view text, ColumnBuilder& column) {
  const auto value = ParseBigInt(text);
  return value && std::in_range<Integer>(*value) && AppendIfParsed<Integer>(value, column);
}

std::string_view CutToLength(std::string_view text, const HiveType& type) {
  int characters = 0;
  const auto end = std::ranges::find_if(
      text, [&](char byte) { return (byte & 0xC0) != 0x80 && ++characters > type.length; });
  text = {text.begin(), end};
  return type.kind == TypeKind::kChar ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
}

}  // namespace

std::optional<std::int64_t> ParseBigInt(std::string_view text) {
  const bool negative = TakeSign(text);
  const std::string_view digits = TakeDigits(text);
  const std::string_view fraction = TakeSymbol(text, '.') ? TakeDigits(text) : "";
  if (!text.empty() || (digits.empty() && fraction.empty())) return std::nullopt;
  std::int64_t negated = 0;  // The negative range is the larger one.
  for (const char digit : digits) {
    if (__builtin_mul_overflow(negated, 10, &negated) ||
        __builtin_sub_overflow(negated, digit - '0', &negated)) {
      return std::nullopt;
    }
  }
  if (negative) return negated;
  if (negated == std::numeric_limits<std::int64_t>::min()) return std::nullopt;
  return -negated;
}

std::optional<double> ParseDouble(std::string_view text) { return ParseAsJava<double>(text); }
std::optional<float> ParseFloat(std::string_view text) { return ParseAsJava<float>(text); }

std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale) {
  if (const auto usual = ParseUsualDecimal(text, precision, scale)) return usual;
  text = Trim(text);
  const bool negative = TakeSign(text);
  const std::string_view whole = TakeDigits(text);
  const std::string_view fraction = TakeSymbol(text, '.') ? TakeDigits(text) : "";
  constexpr int kExponentMax = 99;
  int exponent = 0;
  if (TakeSymbol(text, 'e') || TakeSymbol(text, 'E')) {
    const bool shrinks = TakeSign(text);
    if (!TakeNumber(text, 1, 9, exponent) || exponent > kExponentMax) return std::nullopt;
    if (shrinks) exponent = -exponent;
  }
  if (!text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  const auto digit_at = [&](std::size_t index) {
    if (index < whole.size()) return whole[index] - '0';
    return index - whole.size() < fraction.size() ? fraction[index - whole.size()] - '0' : 0;
  };
  const std::int64_t kept_digits = std::ssize(whole) + exponent + scale;
  Int128 value = 0;
  int significant_digits = 0;
  for (std::int64_t index = 0; index < kept_digits; ++index) {
    if ((value != 0 || digit_at(index) != 0) && ++significant_digits > precision) {
      return std::nullopt;
    }
    value = value * 10 + digit_at(index);
  }
  if (kept_digits >= 0 && digit_at(kept_digits) >= 5 && ++value == PowerOfTen(precision)) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<std::int32_t> ParseDate(std::string_view text) {
  if (const auto usual = text.size() == 10 ? ParseUsualDate(text) : std::nullopt) return usual;
  const auto days = TakeDate(text);
  return text.empty() ? days : std::nullopt;
}

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  if (text.size() == 19 && text[10] == ' ') {
    const EightSymbols time(&text[11], "00:00:00");
    if (const auto days = ParseUsualDate(text); days && time.Matches()) {
      return Timestamp{*days * kSecondsPerDay + time.PairAt(0) * 3600 + time.PairAt(3) * 60 +
                       time.PairAt(6)};
    }
  }
  text = TrimIfNeeded(text);
  const auto days = TakeDate(text);
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!days || !TakeSymbol(text, ' ') || !TakeNumber(text, 1, 9, hour) || !TakeSymbol(text, ':') ||
      !TakeNumber(text, 1, 9, minute) || !TakeSymbol(text, ':') ||
      !TakeNumber(text, 1, 9, second)) {
    return std::nullopt;
  }
  Timestamp value{*days * kSecondsPerDay + hour * 3600LL + minute * 60LL + second};
  if (TakeSymbol(text, '.')) {
    const std::size_t digit_count = text.size();
    if (!TakeNumber(text, 1, 9, value.nanos)) return std::nullopt;
    for (std::size_t i = digit_count; i < 9; ++i) value.nanos *= 10;
  }
  return text.empty() ? std::optional(value) : std::nullopt;
}

bool AppendParsed(std::string_view text, ColumnBuilder& column) {
  const HiveType& type = column.type();
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kBinary:
      column.AppendBytes(text);
      return true;
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      column.AppendBytes(CutToLength(text, type));
      return true;
    case TypeKind::kBoolean: {
      const bool is_true = EqualsIgnoreCase(text, "true");
      if (!is_true && !EqualsIgnoreCase(text, "false")) return false;
      column.AppendBoolean(is_true);
      return true;
    }
    case TypeKind::kTinyInt:
      return AppendParsedInteger<std::int8_t>(text, column);
    case TypeKind::kSmallInt:
      return AppendParsedInteger<std::int16_t>(text, column);
    case TypeKind::kInt:
      return AppendParsedInteger<std::int32_t>(text, column);
    case TypeKind::kBigInt:
      return AppendParsedInteger<std::int64_t>(text, column);
    case TypeKind::kFloat:
      return AppendIfParsed<float>(ParseFloat(text), column);
    case TypeKind::kDouble:
      return AppendIfParsed<double>(ParseDouble(text), column);
    case TypeKind::kDecimal:
      return AppendIfParsed<Int128>(ParseDecimal(text, type.precision, type.scale), column);
    case TypeKind::kDate:
      return AppendIfParsed<std::int32_t>(ParseDate(text), column);
    case TypeKind::kTimestamp: {
      const auto value = ParseTimestamp(text);
      if (value) column.Append(value->ToNanos());
      return value.has_value();
    }
    default:
      return false;
  }
}

}  // namespace forage
