#include "base/process_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace forage {

std::int64_t ResidentBytes() {
  static const int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text = {};
  const ssize_t size = pread(descriptor, text.data(), text.size(), 0);
  const char* const begin = text.data();
  const char* const end = begin + std::max<ssize_t>(size, 0);
  const char* const space = std::find(begin, end, ' ');  // The second number counts those pages.
  std::int64_t pages = 0;
  if (space != end) std::from_chars(space + 1, end, pages);
  return pages * sysconf(_SC_PAGE_SIZE);
}

}  // namespace forage
