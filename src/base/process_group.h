#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <optional>
#include <string>

#include "base/spawn.h"

namespace forage {

// Its ends are closed with it, and reach a child only through SpawnRequest::descriptors.
class Pipe {
 public:
  Pipe();
  ~Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  // -1 once closed.
  int read_end() const { return ends_[0]; }
  int write_end() const { return ends_[1]; }
  void CloseReadEnd();
  void CloseWriteEnd();

 private:
  std::array<int, 2> ends_ = {-1, -1};
};

// forage's environment without the passwords that it may have been given, for a user's program.
std::map<std::string, std::string> EnvironmentWithoutSecrets();

// A program and whatever it starts. They are all killed when this is destroyed, and also when
// forage ends in any way, SIGKILL included. A terminal's Ctrl-C does not reach them.
class ProcessGroup {
 public:
  explicit ProcessGroup(SpawnRequest request);
  ~ProcessGroup();
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  // The program's status as from waitpid(), if it has ended. It does not wait.
  std::optional<int> Status();

 private:
  void Kill();

  Pipe lifeline_;
  pid_t leader_ = 0;
  pid_t program_ = 0;
  std::optional<int> status_;
};

}  // namespace forage
