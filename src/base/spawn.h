#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace forage {

struct SpawnRequest {
  std::string program;                 // A path, or a name on the PATH.
  std::vector<std::string> arguments;  // The program's name first.
  std::map<int, int> descriptors;      // The child's number, and this process's.
  bool leads_group = false;
  pid_t joins_group = 0;
  // An absolute path to run it in. A program that is missing then shows only as exit code 127.
  std::string folder;
  std::optional<std::vector<std::string>> environment;  // NAME=value. By default, forage's own.
};

// Starts a program with the signals back that forage blocks or ignores. Its input is empty,
// unless the request gives one.
pid_t Spawn(SpawnRequest request);

// Raises this process's limit on open files towards `count`, as far as it may.
void AllowOpenFiles(std::size_t count);

// Waits for the child to end, and gives its status.
int AwaitExit(pid_t child);

// "ended with code 1" or "was ended by signal 9", for a status from waitpid().
std::string HowItEnded(int status);

}  // namespace forage
