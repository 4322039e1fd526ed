#include "engine/kernels/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "types/value_format.h"

namespace forage::engine {
namespace {

// A double holds these exactly, so one division by them rounds once.
constexpr int kExactPowerMax = 22;
constexpr std::int64_t kExactIntegerMax = std::int64_t{1} << 53;

}  // namespace

Int128 DropDigits(Int128 value, std::int64_t digits, Rounding rounding) {
  const int sign = value < 0 ? -1 : 1;
  const bool drops_all = digits > kDecimalPrecisionMax;
  const Int128 unit = kPowersOfTen[drops_all ? 0 : digits];
  const Int128 kept = drops_all ? 0 : value / unit;
  const Int128 dropped = (value - kept * unit) * sign;
  if (dropped == 0) return kept;
  const Int128 past_half = drops_all ? -1 : dropped - (unit - dropped);
  const bool away = (rounding == Rounding::kHalfUp && past_half >= 0) ||
                    (rounding == Rounding::kHalfEven && past_half + (kept & 1) > 0) ||
                    (rounding == Rounding::kFloor && sign < 0) ||
                    (rounding == Rounding::kCeiling && sign > 0);
  return away ? kept + sign : kept;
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
    return static_cast<double>(static_cast<std::int64_t>(unscaled)) /
           static_cast<double>(kPowersOfTen[scale]);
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

double RoundDouble(double value, int places, Rounding rounding) {
  if (!std::isfinite(value)) return value;
  if (rounding <= Rounding::kHalfEven && places >= 0 && places <= kExactPowerMax) {
    const auto unit = static_cast<double>(kPowersOfTen[places]);
    const double scaled = value * unit;
    const double nearest = std::rint(scaled);
    // Far from a tie, the error of scaling cannot change the outcome. Adding 0 turns -0 into 0.
    if (std::abs(scaled) < 1e12 && std::abs(scaled - nearest) < 0.499) return nearest / unit + 0.0;
  }
  const ShortestDigits shortest(value);
  const std::int64_t dropped = -std::int64_t{places} - shortest.exponent;
  if (dropped <= 0) return value + 0.0;
  const Int128 kept = DropDigits(shortest.digits, dropped, rounding);
  return kept == 0 ? 0 : *ParseDouble(fmt::format("{}e{}", kept, -places));
}

std::int64_t SaturatedBigInt(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(value, -0x1p63));
}

std::int32_t SaturatedInt(double value) {
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(SaturatedBigInt(value), INT32_MIN, INT32_MAX));
}

}  // namespace forage::engine
