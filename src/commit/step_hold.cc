#include "commit/step_hold.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>

#include "base/environment.h"
#include "base/text.h"
#include "storage/glob.h"
#include "storage/local_file_system.h"

namespace forage {
namespace {

// A note is this, then the step's file, a line break and the attempt.
std::string MachineLine() {
  utsname machine = {};
  uname(&machine);
  return std::string(machine.nodename) + '\n';
}

std::string StepFileOf(const std::string& note) {
  const std::size_t begin = note.find('\n') + 1;
  return note.substr(begin, note.rfind('\n') - begin);
}

}  // namespace

std::string StartStepHold() {
  const std::string file = VariableOrEmpty(kStepHoldVariable);
  if (file.empty()) return "";
  // This fails for a command that the step runs as another account, which then holds nothing.
  if (!std::ofstream(file, std::ios::app)) return "";
  return MachineLine() + file + '\n' + VariableOrEmpty(kStepAttemptVariable);
}

bool HasStepHoldEnded(const std::string& note) {
  std::error_code unknown;
  return note.starts_with(MachineLine()) && !std::filesystem::exists(StepFileOf(note), unknown) &&
         !unknown;
}

bool ConcernsThisCommand(const std::string& note) {
  return note.empty() || (StepFileOf(note) == VariableOrEmpty(kStepHoldVariable) &&
                          !note.ends_with('\n' + VariableOrEmpty(kStepAttemptVariable)));
}

std::string UnchangedFilesKey(const std::string& location) {
  std::string stamps = VariableOrEmpty(kStepHoldVariable);
  if (stamps.empty()) return "";
  LocalFileSystem machine("/");
  const Path path = Path::OnMachine(location);
  // A file's own name is no pattern.
  const std::vector<FileInfo> files =
      machine.Exists(path) ? std::vector<FileInfo>{{path}} : Glob(machine, path);
  for (const FileInfo& file : files) {
    struct stat status = {};
    if (stat(file.path.absolute().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
    stamps += fmt::format("\n{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                          status.st_ctim.tv_nsec);
  }
  return files.empty() ? "" : fmt::format("{:x}", StableHash(stamps));
}

}  // namespace forage
