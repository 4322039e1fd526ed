#include "commit/space_reserve.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

namespace forage {
namespace {

constexpr std::int64_t kReserveMinBytes = 1 << 20;
constexpr std::int64_t kReserveMaxBytes = 64 << 20;
constexpr std::int64_t kReserveShareOfDisk = 8;
constexpr std::int64_t kStatBlockBytes = 512;

struct DiskSpace {
  std::int64_t total_bytes = 0;
  std::int64_t free_bytes = 0;
};

DiskSpace DiskSpaceOf(int descriptor) {
  struct statvfs disk = {};
  fstatvfs(descriptor, &disk);
  return {static_cast<std::int64_t>(disk.f_blocks * disk.f_frsize),
          static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize)};
}

}  // namespace

SpaceReserve::SpaceReserve(const Store& store, bool releases) {
  if (!store.files.IsOnMachine(store.control_folder)) return;
  path_ = store.files.MachinePath(store.control_folder / "reserve");
  if (!releases) return;
  descriptor_ = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  struct stat status = {};
  // The lock keeps other commands from taking the space back meanwhile.
  if (flock(descriptor_, LOCK_SH) != 0 || fstat(descriptor_, &status) != 0) return;
  const DiskSpace disk = DiskSpaceOf(descriptor_);
  found_disk_full_ = disk.free_bytes < std::min(kReserveMinBytes, disk.total_bytes / 100);
  // This frees the blocks and keeps the size, which says how much to take back.
  if (ftruncate(descriptor_, 0) == 0) std::ignore = ftruncate(descriptor_, status.st_size);
}

SpaceReserve::~SpaceReserve() {
  if (descriptor_ < 0 && growth_bytes_ > 0 && !path_.empty())
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) return;
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) Refill();
  close(descriptor_);
}

void SpaceReserve::Refill() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) return;
  const DiskSpace disk = DiskSpaceOf(descriptor_);
  const std::int64_t wanted =
      std::min({std::max<std::int64_t>(status.st_size, kReserveMinBytes) + growth_bytes_,
                kReserveMaxBytes, disk.total_bytes / kReserveShareOfDisk});
  const std::int64_t held = std::min(status.st_blocks * kStatBlockBytes, status.st_size);
  if (held >= wanted || ftruncate(descriptor_, wanted) != 0) return;
  posix_fallocate(descriptor_, held, std::min(wanted - held, disk.free_bytes));
}

}  // namespace forage
