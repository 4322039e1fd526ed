#include <array>

#include "engine/kernels/registry.h"

// hash() is Java's hashCode() of each of Hive's values. Scripts pick buckets and samples by it.
namespace forage::engine {
namespace {

constexpr std::uint32_t kHashFactor = 31;

std::uint32_t HashOfLong(std::uint64_t bits) {
  return static_cast<std::uint32_t>(bits ^ bits >> 32);
}

std::uint32_t HashOfBytes(std::string_view bytes, std::uint32_t hash) {
  for (const char byte : bytes) hash = hash * kHashFactor + static_cast<std::int8_t>(byte);
  return hash;
}

std::uint32_t HashOfDecimal(Int128 unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  const Int128 size = unscaled < 0 ? -unscaled : unscaled;
  std::uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) {
    hash = hash * kHashFactor + static_cast<std::uint32_t>(size >> shift);
  }
  return (unscaled < 0 ? -hash : hash) * kHashFactor + scale;
}

std::uint32_t HashOfValue(const VectorReader& in, Row row, const TimeZone& zone);

std::uint32_t HashOfMembers(std::span<const VectorReader> members, Row row, const TimeZone& zone) {
  std::uint32_t hash = 0;
  for (const VectorReader& member : members)
    hash = hash * kHashFactor + HashOfValue(member, row, zone);
  return hash;
}

std::uint32_t HashOfList(const VectorReader& in, Row row, const TimeZone& zone) {
  std::uint32_t hash = 0;
  for (const Row element : in.Elements(row)) {
    const std::uint32_t first = HashOfValue(in.children()[0], element, zone);
    hash = in.kind() == TypeKind::kArray
               ? hash * kHashFactor + first
               : hash + (first ^ HashOfValue(in.children()[1], element, zone));
  }
  return hash;
}

std::uint32_t HashOfValue(const VectorReader& in, Row row, const TimeZone& zone) {
  if (in.IsNull(row)) return 0;
  switch (in.kind()) {
    case TypeKind::kBigInt:
    case TypeKind::kDouble:
      return HashOfLong(in.Get<std::uint64_t>(row));
    case TypeKind::kDecimal:
      return HashOfDecimal(in.Wide(row), in.type().scale);
    case TypeKind::kString:
      return HashOfBytes(in.Text(row), 0);
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return HashOfBytes(in.Text(row), 1);
    case TypeKind::kTimestamp: {
      const Timestamp utc = zone.ToUtc(ReadValue<Timestamp>(in, row));
      return HashOfLong(static_cast<std::uint64_t>(utc.seconds) << 30 | utc.nanos);
    }
    case TypeKind::kArray:
    case TypeKind::kMap:
      return HashOfList(in, row, zone);
    case TypeKind::kStruct:
      return HashOfMembers(in.children(), row, zone);
    default:
      return static_cast<std::uint32_t>(in.Wide(row));
  }
}

void Hash(KernelCall& call) {
  for (const Row row : call.Rows()) call.out.Set(row, HashOfMembers(call.in, row, call.clock.zone));
}

constexpr auto kHashKernels = std::to_array<Kernel>({{"hash", Hash}});

}  // namespace

std::span<const Kernel> HashKernels() { return kHashKernels; }

}  // namespace forage::engine
