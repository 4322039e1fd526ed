#include "pipeline/run/shell_job.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>

#include "base/cancellation.h"
#include "base/pipe_log.h"
#include "base/spawn.h"
#include "base/text.h"
#include "commit/receipts.h"
#include "commit/step_hold.h"
#include "pipeline/run/shell_pipes.h"
#include "warehouse/warehouse.h"

namespace forage::pipeline {
namespace {

// The text travels in this variable, since every account can read a process's arguments.
constexpr const char* kScriptVariable = "FORAGE_SCRIPT";

// Each writer of a pipe runs inside a subshell, which holds the pipe open until it has logged the
// writer's status. Until a first command fails there is nothing to log, and so no cost.
// All of this stays on the script's first line, keeps $? and shows no trace under `set -x`.
constexpr std::string_view kShellFunctions =
    R"sh(unset FORAGE_SCRIPT; )sh"
    R"sh(forage_log_writer() { [ "$1" = 0 ] && [ ! -s "$forage_pipe_log" ] || )sh"
    R"sh({ echo "$1 $(command -p readlink /proc/self/fd/0) $(command -p readlink /proc/self/fd/9)" )sh"
    R"sh(>>"$forage_pipe_log"; } 9>&1; }; forage_pipe_log=$FORAGE_PIPE_LOG; )sh"
    R"sh(forage_watch_writer() { trap '{ forage_log_writer $?; } 2>/dev/null' EXIT; return "$1"; }; )sh";
constexpr std::string_view kBeforeWriter =
    "{ { forage_watch_writer $?; } 2>/dev/null && { :; } 2>/dev/null; ( ";
constexpr std::string_view kAfterWriter = " ); } ";

// The log is in memory, so a full disk cannot lose a failure. It goes with this process.
std::string NewPipeLog() {
  const auto descriptor = syscall(SYS_memfd_create, "pipes", /*MFD_CLOEXEC*/ 1);
  if (descriptor < 0) throw SystemError("", "cannot start the step", errno);
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

// The next command would clear the receipts away too, but only on this machine.
void EndStepHold(const std::string& file) {
  if (!std::filesystem::remove(file)) return;
  try {
    const Warehouse warehouse(LoadSettings());
    warehouse.store().receipts->ListUnsettled(warehouse.store());
  } catch (const Error&) {
    return;  // The step has succeeded all the same.
  }
}

}  // namespace

JobReport RunShellJob(const Job& job) {
  // Under cron the PATH is short, and the script may call forage.
  const char* path = std::getenv("PATH");
  const std::string folder = std::filesystem::read_symlink(kOwnProgram).parent_path();
  setenv("PATH", ((path != nullptr ? path : "/usr/bin:/bin") + (':' + folder)).c_str(), 1);
  const std::string pipe_log = NewPipeLog();
  setenv(kPipeLogVariable, pipe_log.c_str(), 1);
  const std::string hold = std::filesystem::path(job.progress_file)
                               .replace_filename(fmt::format("{:x}.hold", StableHash(job.once)));
  setenv(kStepHoldVariable, hold.c_str(), 1);
  setenv(kStepAttemptVariable, std::to_string(std::random_device()()).c_str(), 1);
  const std::string script =
      std::string(kShellFunctions) + WrapPipeWriters(job.script, kBeforeWriter, kAfterWriter);
  setenv(kScriptVariable, script.c_str(), 1);

  const int status =
      AwaitExit(Spawn({"/bin/sh", {"sh", "-ec", fmt::format("eval \"${}\"", kScriptVariable)}}));
  if (status == 0) {
    const std::optional<std::string> hidden = HiddenWriterFailure(pipe_log);
    // After a signal, the shell's 0 may only be its answer to that.
    if (!hidden && !IsCancelled()) EndStepHold(hold);
    if (!hidden) return {};
    return {.exit_code = 1,
            .may_retry = true,
            .error = "a command that feeds forage ended with code " + *hidden};
  }
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 1;
  const bool cannot_start = code == 126 || code == 127;
  return {.exit_code = code == 3 ? 3 : 1,
          .may_retry = code != 3 && !cannot_start,
          .error = "the command " + HowItEnded(status)};
}

}  // namespace forage::pipeline
