#include "connectors/mysql/innodb/data_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "base/text.h"
#include "storage/local_file_system.h"

namespace forage::innodb {
namespace {

// -1 for a failure, which the next call then refuses.
std::shared_ptr<const int> OpenDescriptor(const std::filesystem::path& path, int flags) {
  return {new int(open(path.c_str(), flags | O_CLOEXEC, 0600)), [](const int* number) {
            close(*number);
            delete number;
          }};
}

// In seconds since 1970. Empty if the process is out of sight.
std::optional<double> StartOfProcess(pid_t process) {
  constexpr int kFieldsBeforeStart = 19;  // After the name, which ends with the last ')'.
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status);
  const std::vector<std::string> fields = Split(Trim(status.substr(status.rfind(')') + 1)), ' ');
  if (fields.size() <= kFieldsBeforeStart) return std::nullopt;
  const auto seconds_on = [](clockid_t clock) {
    timespec now = {};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  };
  return seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME) +
         std::stod(fields[kFieldsBeforeStart]) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

FileStamp StampOf(const std::filesystem::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return {{static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
           status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

std::unique_ptr<InputFile> OpenMachineFile(const std::filesystem::path& path) {
  return LocalFileSystem("/").Open(Path::OnMachine(path.string()));
}

std::unique_ptr<InputFile> DataFile::Open() const {
  return OpenMachineFile(copy_ ? fmt::format("/proc/self/fd/{}", *copy_) : path_.string());
}

bool DataFile::TryReflink() {
  const auto original = OpenDescriptor(path_, O_RDONLY);
  std::error_code ignored;
  for (const auto& folder : {std::filesystem::temp_directory_path(ignored), path_.parent_path()}) {
    auto copy = OpenDescriptor(folder, O_TMPFILE | O_RDWR);
    if (ioctl(*copy, FICLONE, *original) != 0) continue;
    ThrowIfChanged();
    copy_ = std::move(copy);
    return true;
  }
  return false;
}

void DataFile::ThrowIfChanged() const {
  if (copy_ || StampOf(path_) == stamp_) return;
  throw Error({path_.string(), "the file changed while it was being read",
               "read a running server's table with --physical, or a finished copy of the file"});
}

// The server keeps a lock on each file that it has open. A .cfg from before its start is left over
// from a crash.
void DataFile::ThrowIfLive() const {
  struct flock holder = {.l_type = F_RDLCK};
  if (fcntl(*OpenDescriptor(path_, O_RDONLY), F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK)
    return;
  const std::optional<double> start = StartOfProcess(holder.l_pid);
  struct stat note = {};
  if (start && stat(ExportNote().c_str(), &note) == 0 &&
      static_cast<double>(note.st_mtim.tv_sec) + static_cast<double>(note.st_mtim.tv_nsec) / 1e9 >
          *start)
    return;
  throw Error({path_.string(),
               "a running server has this file open, so it may lack the latest rows",
               "import the table from its mysql:// URL, with --physical"});
}

}  // namespace forage::innodb
