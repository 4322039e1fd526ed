// Preloaded into forage to make its Nth change to the disk go wrong:
//
//   FAULT_AT=N FAULT=kill    the process dies just before it
//   FAULT_AT=N FAULT=once    it fails for lack of space
//   FAULT_AT=N FAULT=full    it and all later ones that need space fail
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

bool Strikes(bool needs_space) {
  const std::string_view fault = std::getenv("FAULT");
  const long at = std::strtol(std::getenv("FAULT_AT"), nullptr, 10);
  const long number = changes++;
  if (number == at) close(creat(std::getenv("FAULT_MARK"), 0644));
  if (fault == "kill" && number >= at) raise(SIGKILL);
  return fault == "full" ? number >= at && needs_space : number == at;
}

bool IsFile(int descriptor) {
  struct stat status = {};
  return descriptor > 2 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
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

REPLACE(ssize_t, write, (int file, const void* data, size_t size), IsFile(file) && Strikes(true),
        file, data, size)
REPLACE(ssize_t, pwrite, (int file, const void* data, size_t size, off_t at), Strikes(true), file,
        data, size, at)
REPLACE(ssize_t, pwrite64, (int file, const void* data, size_t size, off_t at), Strikes(true), file,
        data, size, at)
REPLACE(int, mkdir, (const char* path, mode_t mode), Strikes(true), path, mode)
REPLACE(int, rename, (const char* from, const char* to), Strikes(false), from, to)
REPLACE(int, fsync, (int file), Strikes(false), file)
REPLACE(int, fdatasync, (int file), Strikes(false), file)
REPLACE(int, remove, (const char* path), Strikes(false), path)
REPLACE(int, unlink, (const char* path), Strikes(false), path)
REPLACE(int, unlinkat, (int folder, const char* path, int flags), Strikes(false), folder, path,
        flags)
