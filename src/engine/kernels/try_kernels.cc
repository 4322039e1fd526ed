#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "engine/kernels/cast_kernels.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/strict_time.h"
#include "engine/kernels/times.h"
#include "types/value_format.h"

// Spark's casts and arithmetic, which give NULL where Hive's would wrap or guess.
namespace forage::engine {
namespace {

std::optional<bool> ParseBooleanWord(std::string_view text) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"});
  const auto word = std::ranges::find(kWords, ToLower(Trim(text)));
  if (word == kWords.end()) return std::nullopt;
  return (word - kWords.begin()) % 2 == 0;
}

std::optional<double> ParseRealNumber(std::string_view text, TypeKind kind) {
  const auto number =
      kind == TypeKind::kFloat ? std::optional<double>(ParseFloat(text)) : ParseDouble(text);
  if (number) return number;
  text = Trim(text);
  if (EqualsIgnoreCase(text, "nan")) return std::nan("");
  const std::string_view word = text.substr(text.find_first_of("+-") == 0 ? 1 : 0);
  if (!EqualsIgnoreCase(word, "inf") && !EqualsIgnoreCase(word, "infinity")) return std::nullopt;
  return text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
}

void TryCastText(const VectorReader& in, VectorWriter& out, const TimeZone& zone) {
  using Text = std::string_view;
  const auto map = [&](const auto& function) { MapVector(in, out, function); };
  const HiveType& type = out.type();
  if (type.kind == TypeKind::kBoolean) return map([](Text text) { return ParseBooleanWord(text); });
  if (type.kind == TypeKind::kDate) return map([](Text text) { return ParseIsoDate(text); });
  if (type.kind == TypeKind::kTimestamp) {
    return map([&](Text text) { return ParseIsoTimestamp(text, zone); });
  }
  if (type.IsFloating()) return map([&](Text text) { return ParseRealNumber(text, type.kind); });
  if (!type.IsInteger()) return CastScalars(in, out, zone);
  map([&](Text text) {
    const bool is_whole = text.find('.') == Text::npos;
    return IfIntegerHolds(is_whole ? ParseBigInt(Trim(text)) : std::nullopt, out.width_bytes());
  });
}

void TryCastScalars(const VectorReader& in, VectorWriter& out, const TimeZone& zone) {
  const auto map = [&](const auto& function) { MapVector(in, out, function); };
  const HiveType& from = in.type();
  const std::size_t width = out.width_bytes();
  if (from.IsText()) return TryCastText(in, out, zone);
  if (out.type().IsInteger() && from.IsInteger()) {
    return map([&](Int128 value) { return IfIntegerHolds(value, width); });
  }
  if (out.type().IsInteger() && from.IsFloating()) {
    return map([&](double value) {
      return std::abs(value) <= 0x1p63 ? IfIntegerHolds(static_cast<Int128>(value), width)
                                       : std::nullopt;
    });
  }
  if (out.type().IsInteger() && from.kind == TypeKind::kTimestamp) {
    return map([&](Timestamp time) { return IfIntegerHolds(zone.ToUtc(time).seconds, width); });
  }
  if (out.kind() == TypeKind::kTimestamp && from.IsInteger()) {
    return map([&](Int128 seconds) { return InstantAsWallClock(seconds * kNanosPerSecond, zone); });
  }
  if (out.kind() == TypeKind::kString && from.kind == TypeKind::kBoolean) {
    return map([](bool value) { return std::string_view(value ? "true" : "false"); });
  }
  if (out.kind() == TypeKind::kString && from.kind == TypeKind::kDecimal) {
    std::array<char, kScalarTextMaxBytes> text;
    return map([&](Int128 value) {
      return std::string_view(text.data(), WriteDecimal(value, from.scale, text.data()));
    });
  }
  CastScalars(in, out, zone);
}

template <typename Operation>
void TryIntegerArithmetic(KernelCall& call) {
  MapRows(call, [&](Int128 a, Int128 b) {
    return IfIntegerHolds(Operation()(a, b), call.out.width_bytes());
  });
}

constexpr auto kTryKernels = std::to_array<Kernel>({
    {"try_add", TryIntegerArithmetic<std::plus<>>},
    {"try_cast",
     [](KernelCall& call) { CastVector(call.in[0], call.out, call.clock.zone, TryCastScalars); }},
    {"try_multiply", TryIntegerArithmetic<std::multiplies<>>},
    {"try_subtract", TryIntegerArithmetic<std::minus<>>},
    {"try_sum",
     [](KernelCall& call) { MapRows(call, [](Int128 sum) { return IfIntegerHolds(sum, 8); }); }},
});

}  // namespace

std::span<const Kernel> TryKernels() { return kTryKernels; }

}  // namespace forage::engine
