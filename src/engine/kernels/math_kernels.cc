#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

template <double (*kFunction)(double)>
void OfAnyDouble(KernelCall& call) {
  MapRows(call, [](double value) { return kFunction(value); });
}

template <double (*kFunction)(double)>
void OfPositiveDouble(KernelCall& call) {
  MapRows(call, [](double x) { return x <= 0 ? std::nullopt : std::optional(kFunction(x)); });
}

double BinaryLogarithm(double value) { return std::log(value) / std::numbers::ln2; }
double DegreesOf(double radians) { return radians * 180 / std::numbers::pi; }
double RadiansOf(double degrees) { return degrees / 180 * std::numbers::pi; }
double SignOf(double value) { return value == 0 ? 0 : value > 0 ? 1 : -1; }
double CotangentOf(double value) { return 1 / std::tan(value); }
double SecantOf(double value) { return 1 / std::cos(value); }
double CosecantOf(double value) { return 1 / std::sin(value); }

// The C library's is often one bit off, even for 27. A step of Newton's method with more bits mends
// that, unless the root is almost halfway between two doubles.
double CubeRootOf(double value) {
  constexpr long double kError = 0x1p-61L;
  const long double guess = std::cbrt(value);
  const long double root = guess - (guess - value / (guess * guess)) / 3;
  const auto rounded = static_cast<double>(root * (1 - kError));
  if (rounded == static_cast<double>(root * (1 + kError))) return rounded;
  return static_cast<double>(std::cbrt(static_cast<long double>(value)));
}

void SquareRoot(KernelCall& call) {
  MapRows(call, [](double x) { return x < 0 ? std::nullopt : std::optional(std::sqrt(x)); });
}

void Logarithm(KernelCall& call) {
  MapRows(call, [](double base, double value) {
    return base <= 1 || value <= 0 ? std::nullopt : std::optional(std::log(value) / std::log(base));
  });
}

void Power(KernelCall& call) {
  MapRows(call, [](double base, double exponent) {
    // C gives 1 here.
    if (std::abs(base) == 1 && !std::isfinite(exponent)) return std::nan("");
    return std::pow(base, exponent);
  });
}

// Buckets count from 1 at `start`, in either direction. What lies outside is in 0 or count + 1.
void WidthBucket(KernelCall& call) {
  MapRows(call,
          [](double value, double start, double end,
             std::int64_t count) -> std::optional<std::int64_t> {
            if (count <= 0 || count == INT32_MAX || start == end || std::isnan(value) ||
                !std::isfinite(end - start))
              return std::nullopt;
            if (start < end ? value < start : value > start) return 0;
            if (start < end ? value >= end : value <= end) return count + 1;
            return SaturatedBigInt(static_cast<double>(count) * (value - start) / (end - start)) +
                   1;
          });
}

void BitAt(KernelCall& call) {
  MapRows(call, [&](std::int64_t value, int place) {
    if (place >= 0 && std::cmp_less(place, call.in[0].width_bytes() * 8)) return value >> place & 1;
    throw Error({.cause = fmt::format("{} has no bit {}", call.in[0].type().ToString(), place)});
  });
}

void ReplaceNaN(KernelCall& call) {
  SetRows(call, 1, [&](Row row) {
    call.out.Copy(row, call.in[std::isnan(call.in[0].Real(row)) ? 1 : 0], row);
  });
}

void Factorial(KernelCall& call) {
  MapRows(call, [](int count) -> std::optional<std::int64_t> {
    if (count < 0 || count > 20) return std::nullopt;
    std::int64_t product = 1;
    while (count > 1) product *= count--;
    return product;
  });
}

template <Rounding kRounding>
void RoundToWhole(KernelCall& call) {
  if (call.out.kind() == TypeKind::kDecimal) {
    return MapRows(call, [&](Int128 value) {
      return Rescale(value, call.in[0].type().scale, call.out.type(), kRounding);
    });
  }
  MapRows(call, [](double value) {
    const std::int64_t whole = SaturatedBigInt(value);
    const double fraction = std::abs(value) < 0x1p52 ? value - static_cast<double>(whole) : 0;
    return kRounding == Rounding::kFloor ? whole - (fraction < 0 ? 1 : 0)
                                         : whole + (fraction > 0 ? 1 : 0);
  });
}

template <Rounding kRounding>
void RoundToPlaces(KernelCall& call) {
  const HiveType& type = call.out.type();
  if (type.IsFloating()) {
    return MapRows(call, [](double x, int places) { return RoundDouble(x, places, kRounding); });
  }
  const int scale = call.in[0].type().scale;
  const HiveType held = type.IsInteger() ? HiveType::Decimal(kDecimalPrecisionMax, 0) : type;
  MapRows(call, [&](Int128 value, int places) {
    if (places >= scale) return Rescale(value, scale, held);
    return Rescale(DropDigits(value, std::int64_t{scale} - places, kRounding), places, held);
  });
}

std::string_view SpelledInBase(std::uint64_t value, int base, bool negative, ByteBuffer& out) {
  constexpr std::size_t kDigitsMax = 64;
  if (negative) out.AppendValue('-');
  char* digits = out.Room(kDigitsMax);
  char* end = std::to_chars(digits, digits + kDigitsMax, value, base).ptr;
  if (base > 10) std::transform(digits, end, digits, InAsciiCase<true>);
  out.Keep(end);
  return out.view();
}

template <int kBase>
void SpellInBase(KernelCall& call) {
  MapRows(call,
          [&](std::int64_t value) { return SpelledInBase(value, kBase, false, call.Scratch()); });
}

// As MySQL's: unsigned 64 bits, or signed for a negative base. Reading stops at a wrong digit.
void ConvertBase(KernelCall& call) {
  MapRows(call, [&](std::string_view text, int from, int to) -> std::optional<std::string_view> {
    constexpr auto kAllOnes = std::numeric_limits<std::uint64_t>::max();
    if (from < 2 || from > 36 || to < -36 || to > 36 || std::abs(to) < 2) return std::nullopt;
    bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    std::uint64_t value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value, from).ec ==
        std::errc::result_out_of_range) {
      value = kAllOnes;
    }
    const bool has_sign_bit = value >> 63 != 0;
    if (to < 0) {
      return SpelledInBase(has_sign_bit ? -value : value, -to, negative || has_sign_bit,
                           call.Scratch());
    }
    if (negative) value = has_sign_bit ? kAllOnes : -value;
    return SpelledInBase(value, to, false, call.Scratch());
  });
}

void Random(KernelCall& call) {
  auto& generator = call.Kept<std::optional<JavaRandom>>();
  if (!generator && call.in.empty()) {
    std::random_device device;
    generator.emplace(std::uint64_t{device()} << 32 | device());
  } else if (!generator && call.row_count > 0) {
    generator.emplace(call.in[0].IsNull(0) ? 0 : call.in[0].Integer(0));
  }
  for (const Row row : call.Rows()) call.out.Set(row, generator->NextDouble());
}

constexpr auto kMathKernels = std::to_array<Kernel>({
    {"acos", OfAnyDouble<std::acos>},
    {"acosh", OfAnyDouble<std::acosh>},
    {"asin", OfAnyDouble<std::asin>},
    {"asinh", OfAnyDouble<std::asinh>},
    {"atan", OfAnyDouble<std::atan>},
    {"atan2",
     [](KernelCall& call) {
       MapRows(call, [](double y, double x) { return std::atan2(y + 0.0, x + 0.0); });
     }},
    {"atanh", OfAnyDouble<std::atanh>},
    {"bin", SpellInBase<2>},
    {"bit_get", BitAt},
    {"bround", RoundToPlaces<Rounding::kHalfEven>},
    {"cbrt", OfAnyDouble<CubeRootOf>},
    {"ceil", RoundToWhole<Rounding::kCeiling>},
    {"conv", ConvertBase},
    {"cos", OfAnyDouble<std::cos>},
    {"cosh", OfAnyDouble<std::cosh>},
    {"cot", OfAnyDouble<CotangentOf>},
    {"csc", OfAnyDouble<CosecantOf>},
    {"degrees", OfAnyDouble<DegreesOf>},
    {"exp", OfAnyDouble<std::exp>},
    {"expm1", OfAnyDouble<std::expm1>},
    {"factorial", Factorial},
    {"floor", RoundToWhole<Rounding::kFloor>},
    {"hex", SpellInBase<16>},
    {"hypot",
     [](KernelCall& call) { MapRows(call, [](double x, double y) { return std::hypot(x, y); }); }},
    {"ln", OfPositiveDouble<std::log>},
    {"log", Logarithm},
    {"log10", OfPositiveDouble<std::log10>},
    {"log1p",
     [](KernelCall& call) {
       MapRows(call,
               [](double x) { return x <= -1 ? std::nullopt : std::optional(std::log1p(x)); });
     }},
    {"log2", OfPositiveDouble<BinaryLogarithm>},
    {"nanvl", ReplaceNaN},
    {"pow", Power},
    {"radians", OfAnyDouble<RadiansOf>},
    {"rand", Random, true},
    {"rint", OfAnyDouble<std::rint>},
    {"round", RoundToPlaces<Rounding::kHalfUp>},
    {"sec", OfAnyDouble<SecantOf>},
    {"sign", OfAnyDouble<SignOf>},
    {"signum", OfAnyDouble<SignOf>},
    {"sin", OfAnyDouble<std::sin>},
    {"sinh", OfAnyDouble<std::sinh>},
    {"sqrt", SquareRoot},
    {"tan", OfAnyDouble<std::tan>},
    {"tanh", OfAnyDouble<std::tanh>},
    {"trunc_number", RoundToPlaces<Rounding::kTowardsZero>},
    {"width_bucket", WidthBucket},
});

}  // namespace

std::span<const Kernel> MathKernels() { return kMathKernels; }

}  // namespace forage::engine
