// Preloaded into forage to make it see as many cores as CORES says, whatever the machine has.

#include <sched.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int sched_getaffinity(pid_t /*process*/, size_t size, cpu_set_t* cores) noexcept {
  CPU_ZERO_S(size, cores);
  const long count = std::strtol(std::getenv("CORES"), nullptr, 10);
  for (long core = 0; core < count; ++core) CPU_SET_S(core, size, cores);
  return 0;
}
