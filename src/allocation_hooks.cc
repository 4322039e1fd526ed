// The program's malloc() and realloc(), which ask the memory guard first. Every library gets them
// in place of the C library's, and so does operator new. A build with sanitizers has neither.

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "engine/memory/memory_guard.h"

namespace {

// Destructors and C libraries count on getting a few bytes, so a small allocation is never refused.
// The guard stops the queries all the same.
bool Refuses(std::size_t bytes) {
  constexpr std::size_t kRefusedMinBytes = 1 << 20;
  if (forage::engine::MemoryGuard::HasRoomFor(bytes) || bytes < kRefusedMinBytes) return false;
  errno = ENOMEM;
  return true;
}

// The C library's function, or that of an allocator in LD_PRELOAD.
template <typename Function>
Function* Replaced(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept {
  static auto* const replaced = Replaced<void*(std::size_t)>("malloc");
  return Refuses(size) ? nullptr : replaced(size);
}

// Only the growth counts, since a large block is extended or remapped, and not copied.
extern "C" void* realloc(void* ptr, std::size_t size) noexcept {
  static auto* const replaced = Replaced<void*(void*, std::size_t)>("realloc");
  return Refuses(size - std::min(size, malloc_usable_size(ptr))) ? nullptr : replaced(ptr, size);
}
