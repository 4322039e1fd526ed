#include "base/parallel.h"

#include "base/job.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace forage {

std::size_t CoreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void ParallelFor(std::size_t count, std::size_t thread_count,
                 const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++) task(index);
    } catch (...) {
      if (!failed.exchange(true)) first_failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(count, thread_count); ++i)
      helpers.emplace_back(InThisJob(work));
    work();
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace forage
