#include "base/process_group.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/secret_mask.h"

namespace forage {

Pipe::Pipe() {
  if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw SystemError("", "cannot make a pipe", errno);
}

Pipe::~Pipe() {
  CloseReadEnd();
  CloseWriteEnd();
}

void Pipe::CloseReadEnd() {
  if (ends_[0] >= 0) close(std::exchange(ends_[0], -1));
}

void Pipe::CloseWriteEnd() {
  if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
}

std::map<std::string, std::string> EnvironmentWithoutSecrets() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || NamesSecret(text.substr(0, equals))) continue;
    const std::string value(text.substr(equals + 1));
    if (SecretMask().HideCredentials(value) == value)
      variables.emplace(text.substr(0, equals), value);
  }
  return variables;
}

// The group's leader is a shell that waits for the end of a pipe, which comes when forage ends.
ProcessGroup::ProcessGroup(SpawnRequest request)
    : leader_(Spawn({.program = "/bin/sh",
                     .arguments = {"sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"},
                     .descriptors = {{STDIN_FILENO, lifeline_.read_end()}},
                     .leads_group = true})) {
  lifeline_.CloseReadEnd();
  request.joins_group = leader_;
  try {
    program_ = Spawn(std::move(request));
  } catch (...) {
    Kill();
    throw;
  }
}

ProcessGroup::~ProcessGroup() { Kill(); }

void ProcessGroup::Kill() {
  kill(-leader_, SIGKILL);
  AwaitExit(leader_);
  if (program_ == 0 || status_) return;
  kill(program_, SIGKILL);  // It may have left the group.
  AwaitExit(program_);
}

std::optional<int> ProcessGroup::Status() {
  if (status_) return status_;
  int status = 0;
  const pid_t ended = waitpid(program_, &status, WNOHANG);
  if (ended < 0) throw SystemError("", "cannot learn how a program ended", errno);
  if (ended > 0) status_ = status;
  return status_;
}

}  // namespace forage
