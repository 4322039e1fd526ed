#include <array>

#include "engine/kernels/elements.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

// Sums that may pass 128 bits. A value is split into two signed halves, high * 2^64 + low, whose
// own sums cannot overflow.
namespace forage::engine {
namespace {

std::int64_t LowHalf(Int128 value) { return static_cast<std::int64_t>(value); }
std::int64_t HighHalf(Int128 value) {
  return static_cast<std::int64_t>((value - LowHalf(value)) >> 64);
}

template <std::int64_t (*kHalf)(Int128)>
void TakeHalf(KernelCall& call) {
  MapRows(call, [](Int128 value) { return kHalf(value); });
}

// Nothing past 38 digits.
std::optional<Int128> JoinHalves(Int128 high, Int128 low) {
  high += low >> 64;
  if (high != static_cast<std::int64_t>(high)) return std::nullopt;
  return IfFits(high * (Int128{1} << 64) + static_cast<std::uint64_t>(low), kDecimalPrecisionMax);
}

// Adds a list of decimals to a sum. Either may be NULL.
void AddListToSum(KernelCall& call) {
  const VectorReader& values = call.in[1].children()[0];
  SetRows(call, 0, [&](Row row) {
    const bool has_sum = !call.in[0].IsNull(row);
    const std::vector<Row> elements = ElementRows(call.in[1], row);
    if (!has_sum && elements.empty()) return call.out.SetNull(row);
    Int128 high = 0;
    Int128 low = has_sum ? call.in[0].Wide(row) : 0;
    for (const Row element : elements) {
      high += HighHalf(values.Wide(element));
      low += LowHalf(values.Wide(element));
    }
    WriteValue(call.out, row, JoinHalves(high, low));
  });
}

constexpr auto kSumKernels = std::to_array<Kernel>({
    {"add_list_to_sum", AddListToSum},
    {"high_bits", TakeHalf<HighHalf>},
    {"low_bits", TakeHalf<LowHalf>},
    {"sum_of_halves",
     [](KernelCall& call) {
       MapRows(call, [](Int128 high, Int128 low) { return JoinHalves(high, low); });
     }},
});

}  // namespace

std::span<const Kernel> SumKernels() { return kSumKernels; }

}  // namespace forage::engine
