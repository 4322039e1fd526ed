#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/kernels/registry.h"
#include "types/hive_hash.h"

// Scripts pick buckets and samples by these, so they give exactly Hive's and Spark's numbers.
namespace forage::engine {
namespace {

template <HiveHash::Version Version>
void Hash(KernelCall& call) {
  const HiveHash hash(Version, call.clock.zone);
  for (const Row row : call.Rows()) call.out.Set(row, hash.OfRow<VectorReader>(call.in, row));
}

template <typename Real>
Real WithOneZeroAndNaN(Real value) {
  return std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value + Real{0};
}

// The fewest bytes that hold the value and its sign, the highest first, as Java's BigInteger gives.
std::string BigIntegerBytes(Int128 value) {
  std::string bytes(1, static_cast<char>(value));
  for (; value < -128 || value > 127; bytes += static_cast<char>(value)) value >>= 8;
  std::ranges::reverse(bytes);
  return bytes;
}

// Each value is hashed with the hash so far as its seed. A NULL changes nothing.
std::uint64_t XxHashOf(const VectorReader& in, Row row, std::uint64_t seed, const TimeZone& zone) {
  using enum TypeKind;
  const auto of_bits = [&](auto value) { return XXH64(&value, sizeof value, seed); };
  const auto of_bytes = [&](std::string_view text) {
    return XXH64(text.data(), text.size(), seed);
  };
  if (in.IsNull(row)) return seed;
  if (in.type().IsNested()) {
    for (const Row member : in.kind() == kStruct ? RowRange(row, row + 1) : in.Elements(row)) {
      for (const VectorReader& child : in.children()) seed = XxHashOf(child, member, seed, zone);
    }
    return seed;
  }
  if (in.width_bytes() == 0) return of_bytes(in.Text(row));
  switch (in.kind()) {
    case kFloat:
      return of_bits(WithOneZeroAndNaN(in.Get<float>(row)));
    case kDouble:
      return of_bits(WithOneZeroAndNaN(in.Get<double>(row)));
    case kDecimal:
      return in.width_bytes() <= 8 ? of_bits(in.Integer(row))
                                   : of_bytes(BigIntegerBytes(in.Wide(row)));
    case kTimestamp: {
      const Timestamp utc = zone.ToUtc(ReadValue<Timestamp>(in, row));
      return of_bits(utc.seconds * 1'000'000 + utc.nanos / 1000);
    }
    case kIntervalDayTime:
      return of_bits(static_cast<std::int64_t>(in.Wide(row) / 1000));
    case kBigInt:
      return of_bits(in.Integer(row));
    default:
      return of_bits(static_cast<std::int32_t>(in.Integer(row)));
  }
}

void XxHash(KernelCall& call) {
  constexpr std::uint64_t kSparkSeed = 42;
  SetRows(call, 0, [&](Row row) {
    std::uint64_t hash = kSparkSeed;
    for (const VectorReader& in : call.in) hash = XxHashOf(in, row, hash, call.clock.zone);
    call.out.Set(row, hash);
  });
}

constexpr auto kHashKernels = std::to_array<Kernel>({
    {"hash", Hash<HiveHash::Version::kJava>},
    {"murmur_hash", Hash<HiveHash::Version::kMurmur>},
    {"xxhash64", XxHash},
});

}  // namespace

std::span<const Kernel> HashKernels() { return kHashKernels; }

}  // namespace forage::engine
