#include "storage/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/error.h"

namespace forage {

Descriptor::Descriptor(std::string path, int flags)
    : path_(std::move(path)), number_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) Fail("cannot open");
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

struct stat Descriptor::Status() const {
  struct stat status = {};
  if (fstat(number_, &status) != 0) Fail("cannot inspect");
  return status;
}

std::size_t Descriptor::ReadAt(std::int64_t offset, std::span<char> into) const {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(number_, &into[filled], into.size() - filled, offset + filled));
    if (count < 0) Fail("cannot read");
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

void Descriptor::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(number_, bytes.data(), bytes.size()));
    if (count < 0) Fail("cannot write");
    bytes.remove_prefix(count);
  }
}

void Descriptor::CloseWritten() {
  if (close(std::exchange(number_, -1)) != 0) Fail("cannot write");
}

void Descriptor::Fail(std::string_view action) const { throw SystemError(path_, action, errno); }

}  // namespace forage
