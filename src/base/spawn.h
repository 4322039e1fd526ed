#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace forage {

struct SpawnRequest {
  std::string program;                 // A path, or a name on the PATH.
  std::vector<std::string> arguments;  // The program's name first.
  std::map<int, int> descriptors;      // The child's number, and this process's.
  bool leads_group = false;
};

// Starts a program with no input, and with the signals back that forage blocks or ignores.
pid_t Spawn(SpawnRequest request);

// Raises this process's limit on open files towards `count`, as far as it may.
void AllowOpenFiles(std::size_t count);

// Waits for the child to end, and gives its status.
int AwaitExit(pid_t child);

// "ended with code 1" or "was ended by signal 9", for a status from waitpid().
std::string HowItEnded(int status);

}  // namespace forage
