#include "engine/kernels/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "types/value_format.h"

namespace forage::engine {
namespace {

// A double holds these exactly, so one division by them rounds once.
constexpr int kExactPowerMax = 22;
constexpr std::int64_t kExactIntegerMax = std::int64_t{1} << 53;

constexpr auto kRealPowersOfTen = [] {
  std::array<double, kExactPowerMax + 1> powers = {};
  for (int i = 0; i <= kExactPowerMax; ++i) powers[i] = static_cast<double>(kPowersOfTen[i]);
  return powers;
}();

double Scaled(double value, int places) {
  return places < 0 ? value / kRealPowersOfTen[-places] : value * kRealPowersOfTen[places];
}

// A `unit` of 0 stands for one that is too large for the type.
template <typename Number>
Number RoundedQuotient(Number value, Number unit, Rounding rounding) {
  const int sign = value < 0 ? -1 : 1;
  const Number kept = unit == 0 ? 0 : value / unit;
  const Number dropped = (value - kept * unit) * sign;
  if (dropped == 0) return kept;
  const Number past_half = unit == 0 ? -1 : dropped - (unit - dropped);
  const bool away = (rounding == Rounding::kHalfUp && past_half >= 0) ||
                    (rounding == Rounding::kHalfEven && past_half + (kept & 1) > 0) ||
                    (rounding == Rounding::kFloor && sign < 0) ||
                    (rounding == Rounding::kCeiling && sign > 0);
  return kept + (away ? sign : 0);
}

}  // namespace

Int128 DropDigits(Int128 value, std::int64_t digits, Rounding rounding) {
  const Int128 unit = digits > kDecimalPrecisionMax ? 0 : kPowersOfTen[digits];
  if (!IsWithin(value, INT64_MAX) || unit > INT64_MAX)
    return RoundedQuotient(value, unit, rounding);
  return RoundedQuotient(static_cast<std::int64_t>(value), static_cast<std::int64_t>(unit),
                         rounding);
}

std::optional<Int128> Rescale(Int128 unscaled, int scale, const HiveType& type, Rounding rounding) {
  if (scale > type.scale) {
    return IfFits(DropDigits(unscaled, scale - type.scale, rounding), type.precision);
  }
  const std::int64_t added = std::int64_t{type.scale} - scale;
  if (unscaled == 0) return 0;
  if (added > type.precision || !IfFits(unscaled, type.precision - added)) return std::nullopt;
  return unscaled * kPowersOfTen[added];
}

double DecimalToDouble(Int128 unscaled, int scale) {
  if (unscaled > -kExactIntegerMax && unscaled < kExactIntegerMax && scale <= kExactPowerMax) {
    return static_cast<double>(static_cast<std::int64_t>(unscaled)) / kRealPowersOfTen[scale];
  }
  std::array<char, kScalarTextMaxBytes> text;
  return *ParseDouble({text.data(), WriteDecimal(unscaled, scale, text.data())});
}

ShortestDigits::ShortestDigits(double value) {
  std::array<char, kScalarTextMaxBytes> text;
  const char* end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  const char* mark = std::find(text.cbegin(), end, 'e');
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  ++exponent;
  for (const char digit : std::string_view(text.cbegin(), mark)) {
    if (digit == '.') continue;
    digits = digits * 10 + (digit - '0');
    --exponent;
  }
  if (value < 0) digits = -digits;
}

std::optional<double> QuicklyRounded(double value, int places, Rounding rounding, double error) {
  if (places < -kExactPowerMax || places > kExactPowerMax) return std::nullopt;
  const double scaled = Scaled(value, places);
  // Adding a half makes truncation the same as rounding to the nearest.
  const double size = std::abs(scaled) + (rounding == Rounding::kTowardsZero ? 0 : 0.5);
  if (rounding > Rounding::kTowardsZero || !(size < 0x1p52)) return std::nullopt;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(size));
  const double margin = size * error * 4;
  if (size - whole <= margin || whole + 1 - size <= margin) return std::nullopt;
  return std::copysign(whole, scaled) + 0.0;  // Adding 0 turns -0 into 0.
}

double RoundDouble(double value, int places, Rounding rounding) {
  if (const auto rounded = QuicklyRounded(value, places, rounding))
    return Scaled(*rounded, -places);
  if (!std::isfinite(value)) return value;
  const ShortestDigits shortest(value);
  const std::int64_t dropped = -std::int64_t{places} - shortest.exponent;
  if (dropped <= 0) return value + 0.0;
  const Int128 kept = DropDigits(shortest.digits, dropped, rounding);
  if (places >= 0 && places <= kExactPowerMax) return DecimalToDouble(kept, places);
  return kept == 0 ? 0 : *ParseDouble(fmt::format("{}e{}", kept, -places));
}

std::int32_t SaturatedInt(double value) {
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(SaturatedBigInt(value), INT32_MIN, INT32_MAX));
}

}  // namespace forage::engine
