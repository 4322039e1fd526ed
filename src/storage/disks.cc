#include "storage/disks.h"

#include <sys/stat.h>

namespace forage {

bool AreOnOneDisk(const FileSystem& files, const Path& left, const Path& right) {
  if (!files.IsOnMachine(left) || !files.IsOnMachine(right))
    return left.on_machine() == right.on_machine();
  struct stat left_status = {};
  struct stat right_status = {};
  return stat(files.MachinePath(left).c_str(), &left_status) == 0 &&
         stat(files.MachinePath(right).c_str(), &right_status) == 0 &&
         left_status.st_dev == right_status.st_dev;
}

}  // namespace forage
