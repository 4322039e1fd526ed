#include <array>

#include "engine/kernels/registry.h"
#include "types/hive_hash.h"

// Scripts pick buckets and samples by these, so they give exactly Hive's numbers.
namespace forage::engine {
namespace {

template <HiveHash::Version Version>
void Hash(KernelCall& call) {
  const HiveHash hash(Version, call.clock.zone);
  for (const Row row : call.Rows()) call.out.Set(row, hash.OfRow<VectorReader>(call.in, row));
}

constexpr auto kHashKernels = std::to_array<Kernel>({
    {"hash", Hash<HiveHash::Version::kJava>},
    {"murmur_hash", Hash<HiveHash::Version::kMurmur>},
});

}  // namespace

std::span<const Kernel> HashKernels() { return kHashKernels; }

}  // namespace forage::engine
