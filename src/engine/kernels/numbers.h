#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "types/hive_type.h"
#include "types/value_parse.h"

// Arithmetic as Java and Hive's decimals do it.
namespace forage::engine {

using UInt128 = unsigned __int128;

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kDecimalPrecisionMax + 1> powers = {};
  for (int i = 0; i <= kDecimalPrecisionMax; ++i) powers[i] = PowerOfTen(i);
  return powers;
}();

enum class Rounding { kHalfUp, kHalfEven, kTowardsZero, kFloor, kCeiling };

// value / 10^digits, for any digits >= 0.
Int128 DropDigits(Int128 value, std::int64_t digits, Rounding rounding);

// From -limit to limit, in one comparison.
[[gnu::always_inline]] inline bool IsWithin(Int128 value, Int128 limit) {
  return static_cast<UInt128>(value) + limit <= static_cast<UInt128>(limit) * 2;
}

[[gnu::always_inline]] inline std::optional<Int128> IfFits(Int128 unscaled, int precision) {
  return IsWithin(unscaled, kPowersOfTen[precision] - 1) ? std::optional(unscaled) : std::nullopt;
}

// Division of 128 bits is several times slower, and is rarely needed.
inline Int128 Quotient(Int128 dividend, Int128 divisor) {
  if (!IsWithin(dividend, INT64_MAX) || !IsWithin(divisor, INT64_MAX)) return dividend / divisor;
  return static_cast<std::int64_t>(dividend) / static_cast<std::int64_t>(divisor);
}

inline std::optional<Int128> IfIntegerHolds(std::optional<Int128> value, std::size_t width_bytes) {
  if (!value) return std::nullopt;
  const Int128 beyond_sign = *value >> (width_bytes * 8 - 1);
  return beyond_sign == 0 || beyond_sign == -1 ? value : std::nullopt;
}

// Nothing when the type cannot hold it.
std::optional<Int128> Rescale(Int128 unscaled, int scale, const HiveType& type,
                              Rounding rounding = Rounding::kHalfUp);

// The nearest double.
double DecimalToDouble(Int128 unscaled, int scale);

// A finite double as the digits that Java prints: digits * 10^exponent.
struct ShortestDigits {
  explicit ShortestDigits(double value);

  std::int64_t digits = 0;
  int exponent = 0;
};

// The printed digits of value * 10^places, rounded to an integer. Nothing if that is too large or
// too near a tie to tell without printing them. `error` is the value's relative precision.
std::optional<double> QuicklyRounded(double value, int places, Rounding rounding,
                                     double error = 0x1p-52);

// Rounds the printed digits, not the binary value, so 1.005 goes up.
double RoundDouble(double value, int places, Rounding rounding);

// Java's (long): towards zero, NaN to 0, and the nearest end when out of range.
inline std::int64_t SaturatedBigInt(double value) {
  if (std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  return std::isnan(value) ? 0 : value > 0 ? INT64_MAX : INT64_MIN;
}
std::int32_t SaturatedInt(double value);

// java.util.Random.
class JavaRandom {
 public:
  explicit JavaRandom(std::uint64_t seed) : state_(seed ^ kMultiplier) {}

  std::int32_t NextInt() { return static_cast<std::int32_t>(NextBits(32)); }
  double NextDouble() {
    const std::uint64_t high = NextBits(26);
    return static_cast<double>((high << 27) + NextBits(27)) * 0x1p-53;
  }

 private:
  static constexpr std::uint64_t kMultiplier = 0x5DEECE66D;

  std::uint64_t NextBits(int count) {
    state_ = (state_ * kMultiplier + 0xB) & ((std::uint64_t{1} << 48) - 1);
    return state_ >> (48 - count);
  }

  std::uint64_t state_;
};

}  // namespace forage::engine
