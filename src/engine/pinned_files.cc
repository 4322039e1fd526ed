#include "engine/pinned_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "commit/snapshot_files.h"

namespace forage::engine {
namespace {

constexpr const char* kDescriptorFolder = "/proc/self/fd/";

// Those of all the queries in this process.
std::atomic<std::size_t> pinned_descriptors = 0;

bool ReserveDescriptors(std::size_t count) {
  constexpr rlim_t kPinnedMax = 1024;
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || access(kDescriptorFolder, X_OK) != 0) return false;
  const std::size_t pinned = pinned_descriptors += count;
  if (pinned <= std::min(limit.rlim_cur / 4, kPinnedMax)) return true;
  pinned_descriptors -= count;
  return false;
}

}  // namespace

PinnedFiles::PinnedFiles(FileSystem& files, std::size_t count,
                         const std::filesystem::path& spill_parent)
    : files_(files), prefix_(kDescriptorFolder) {
  if (ReserveDescriptors(count)) {
    descriptors_reserved_ = count;
  } else {
    prefix_ = links_.emplace(spill_parent).path() / "file-";
  }
}

PinnedFiles::~PinnedFiles() { pinned_descriptors -= descriptors_reserved_; }

std::optional<std::string> PinnedFiles::Pin(const Path& file) {
  std::size_t number = by_number_.size();
  if (!links_) {
    std::list<Descriptor> opened;
    WithMachinePath(files_, file, [&](const std::string& name) {
      opened.clear();
      number = opened.emplace_back(name, O_RDONLY).number();
    });
    descriptors_.splice(descriptors_.end(), opened);
  } else {
    if (links_->path().empty()) return std::nullopt;
    const std::string link = prefix_ + std::to_string(number);
    bool is_linked = false;
    WithMachinePath(files_, file, [&](const std::string& name) {
      if (is_linked) unlink(link.c_str());
      is_linked = linkat(AT_FDCWD, name.c_str(), AT_FDCWD, link.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
    if (!is_linked) return std::nullopt;
  }
  by_number_[number] = &file;
  return prefix_ + std::to_string(number);
}

std::string PinnedFiles::WithOwnName(std::string message) const {
  const std::size_t start = message.find(prefix_);
  if (start == std::string::npos) return message;
  std::size_t number = 0;
  const char* end = std::from_chars(message.data() + start + prefix_.size(),
                                    message.data() + message.size(), number)
                        .ptr;
  const auto file = by_number_.find(number);
  if (file == by_number_.end()) return message;
  return message.replace(start, end - &message[start], files_.MachinePath(*file->second));
}

}  // namespace forage::engine
