#include "base/spawn.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/text.h"

namespace forage {

pid_t Spawn(SpawnRequest request) {
  std::vector<char*> pointers(request.arguments.size() + 1);
  for (std::size_t i = 0; i < request.arguments.size(); ++i)
    pointers[i] = request.arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies with high numbers cannot be overwritten by the ones that the child gets.
  constexpr int kCopyNumberMin = 10;
  std::vector<int> copies;
  for (const auto& [childs, own] : request.descriptors) {
    copies.push_back(fcntl(own, F_DUPFD_CLOEXEC, kCopyNumberMin));
    posix_spawn_file_actions_adddup2(&actions, copies.back(), childs);
  }
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGTERM}) sigaddset(&signals, number);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (request.leads_group ? POSIX_SPAWN_SETPGROUP : 0));

  pid_t child = 0;
  const int failure = std::ranges::count(copies, -1) > 0
                          ? EMFILE
                          : posix_spawnp(&child, request.program.c_str(), &actions, &attributes,
                                         pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  for (const int copy : copies) close(copy);
  if (failure != 0) throw SystemError("", "cannot run " + Quoted(request.program), failure);
  return child;
}

void AllowOpenFiles(std::size_t count) {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, count));
  setrlimit(RLIMIT_NOFILE, &files);
}

int AwaitExit(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::string HowItEnded(int status) {
  return WIFEXITED(status) ? fmt::format("ended with code {}", WEXITSTATUS(status))
                           : fmt::format("was ended by signal {}", WTERMSIG(status));
}

}  // namespace forage
