#include "session/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <exception>

#include "base/cancellation.h"
#include "base/text.h"

namespace forage {
namespace {

// Returns an error number. The child gets back the signals that forage blocks or ignores.
int SpawnChild(std::vector<std::string>& arguments, int output, pid_t& child) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int failure =
      posix_spawnp(&child, pointers.front(), &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

void RelayChildOutput(int input, const std::function<void(std::string_view bytes)>& print) {
  constexpr int kCancelCheckMilliseconds = 100;
  std::array<char, 16384> buffer;
  for (pollfd request = {.fd = input, .events = POLLIN};;) {
    ThrowIfCancelled();
    if (poll(&request, 1, kCancelCheckMilliseconds) <= 0) continue;
    const ssize_t count = read(input, buffer.data(), buffer.size());
    if (count <= 0) return;
    print({buffer.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace

void RunChildProcess(std::vector<std::string> arguments,
                     const std::function<void(std::string_view bytes)>& print) {
  const std::string program = Quoted(arguments.front());
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw SystemError("", "cannot run " + program, errno);
  pid_t child = 0;
  const int spawn_failure = SpawnChild(arguments, ends[1], child);
  close(ends[1]);
  if (spawn_failure != 0) {
    close(ends[0]);
    throw SystemError("", "cannot run " + program, spawn_failure);
  }

  std::exception_ptr failure;
  try {
    RelayChildOutput(ends[0], print);
  } catch (...) {
    failure = std::current_exception();
    kill(child, SIGTERM);
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (failure) std::rethrow_exception(failure);
  if (status == 0) return;
  throw Error({.cause = WIFEXITED(status)
                            ? fmt::format("{} ended with code {}", program, WEXITSTATUS(status))
                            : fmt::format("{} was ended by signal {}", program, WTERMSIG(status))});
}

}  // namespace forage
