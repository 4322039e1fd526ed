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
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

std::vector<char*> NullTerminatedList(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

pid_t Spawn(SpawnRequest request) {
  // The oldest glibc that forage runs on has no way to ask posix_spawn() for a folder.
  if (!request.folder.empty()) {
    request.arguments.front() = std::exchange(request.program, "/bin/sh");
    request.arguments.insert(
        request.arguments.begin(),
        {"sh", "-c", R"(cd "$1" && shift && exec "$@")", "sh", request.folder});
  }
  const std::vector<char*> pointers = NullTerminatedList(request.arguments);
  std::vector<char*> variables;
  if (request.environment) variables = NullTerminatedList(*request.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies with high numbers cannot be overwritten by the ones that the child gets.
  const int copy_number_min =
      std::max(request.descriptors.empty() ? 0 : request.descriptors.rbegin()->first,
               STDERR_FILENO) +
      1;
  std::vector<int> copies;
  for (const auto& [childs, own] : request.descriptors) {
    copies.push_back(fcntl(own, F_DUPFD_CLOEXEC, copy_number_min));
    posix_spawn_file_actions_adddup2(&actions, copies.back(), childs);
  }
  if (!request.descriptors.contains(STDIN_FILENO))
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGTERM}) sigaddset(&signals, number);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const bool has_group = request.leads_group || request.joins_group != 0;
  posix_spawnattr_setpgroup(&attributes, request.joins_group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (has_group ? POSIX_SPAWN_SETPGROUP : 0));

  pid_t child = 0;
  const int failure =
      std::ranges::count(copies, -1) > 0
          ? EMFILE
          : posix_spawnp(&child, request.program.c_str(), &actions, &attributes, pointers.data(),
                         request.environment ? variables.data() : environ);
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
