#include "pipeline/history/run_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/private_folder.h"
#include "base/text.h"

namespace forage::pipeline {

std::filesystem::path RunsFolder(const std::filesystem::path& home) { return home / "runs"; }

void MakeRunsFolder(const std::filesystem::path& home) {
  MakePrivateFolder(home);
  MakePrivateFolder(RunsFolder(home));
  std::error_code not_ours;
  permissions(RunsFolder(home), std::filesystem::perms::owner_all, not_ours);
}

std::filesystem::path RunFolder(const std::filesystem::path& home, std::int64_t run) {
  return RunsFolder(home) / std::to_string(run);
}

std::filesystem::path StepFile(const std::filesystem::path& home, std::int64_t run,
                               const std::string& step, const char* extension) {
  constexpr std::size_t kNameMaxBytes = 120;
  const bool fits = step.size() <= kNameMaxBytes && step.find('/') == std::string::npos;
  return RunFolder(home, run) /
         ((fits ? step : fmt::format("{:016x}", StableHash(step))) + extension);
}

std::filesystem::path LivenessFile(const std::filesystem::path& home, std::int64_t run) {
  return RunsFolder(home) / fmt::format("{}.lock", run);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (IsOpen()) close(number_);
}

Descriptor Descriptor::Open(const std::filesystem::path& file) {
  std::error_code failure;
  create_directories(file.parent_path(), failure);
  Descriptor opened(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (opened.IsOpen()) return opened;
  throw SystemError(file.string(), "cannot write", failure ? failure.value() : errno);
}

}  // namespace forage::pipeline
