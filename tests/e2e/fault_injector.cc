// Preloaded into forage to make its Nth change to the disk go wrong:
//
//   FAULT_AT=N FAULT=kill    the process dies just before it
//   FAULT_AT=N FAULT=once    it fails for lack of space
//   FAULT_AT=N FAULT=full    it and all later ones that need space fail
//   FAULT_AT=0 FAULT=filled  the disk has only the space that the process frees by truncating files
//
// It creates the file that FAULT_MARK names when the fault strikes.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

std::atomic<long> changes = 0;

std::atomic<long> free_bytes = 0;

// `bytes` is what the change needs of the disk's space.
bool Strikes(long bytes) {
  const std::string_view fault = std::getenv("FAULT");
  if (fault == "filled") {
    if (bytes > free_bytes) return true;
    free_bytes -= bytes;
    return false;
  }
  const long at = std::strtol(std::getenv("FAULT_AT"), nullptr, 10);
  const long number = changes++;
  if (number == at) close(creat(std::getenv("FAULT_MARK"), 0644));
  if (fault == "kill" && number >= at) raise(SIGKILL);
  return fault == "full" ? number >= at && bytes > 0 : number == at;
}

bool IsFile(int descriptor) {
  struct stat status = {};
  return descriptor > 2 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// For ftruncate(), which never fails here.
bool CountFreedSpace(int descriptor, off_t size) {
  struct stat status = {};
  if (size == 0 && fstat(descriptor, &status) == 0) free_bytes += status.st_blocks * 512;
  return false;
}

template <typename Result, typename... Arguments>
Result FailOrCall(bool fails, const char* name, Arguments... arguments) {
  if (!fails)
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
  errno = ENOSPC;
  return -1;
}

}  // namespace

#define REPLACE(Result, name, parameters, fails, ...) \
  Result Replaced_##name parameters asm(#name);       \
  Result Replaced_##name parameters { return FailOrCall<Result>(fails, #name, __VA_ARGS__); }

REPLACE(ssize_t, write, (int file, const void* data, size_t size), IsFile(file) && Strikes(size),
        file, data, size)
REPLACE(ssize_t, pwrite, (int file, const void* data, size_t size, off_t at), Strikes(size), file,
        data, size, at)
REPLACE(ssize_t, pwrite64, (int file, const void* data, size_t size, off_t at), Strikes(size), file,
        data, size, at)
REPLACE(int, mkdir, (const char* path, mode_t mode), Strikes(4096), path, mode)
REPLACE(int, ftruncate, (int file, off_t size), CountFreedSpace(file, size), file, size)
REPLACE(int, rename, (const char* from, const char* to), Strikes(0), from, to)
REPLACE(int, fsync, (int file), Strikes(0), file)
REPLACE(int, fdatasync, (int file), Strikes(0), file)
REPLACE(int, remove, (const char* path), Strikes(0), path)
REPLACE(int, unlink, (const char* path), Strikes(0), path)
REPLACE(int, unlinkat, (int folder, const char* path, int flags), Strikes(0), folder, path, flags)
