#include "base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <exception>

#include "base/cancellation.h"
#include "base/spawn.h"
#include "base/text.h"

namespace forage {
namespace {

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
  try {
    child = Spawn({arguments.front(), std::move(arguments), {{STDOUT_FILENO, ends[1]}}});
  } catch (const Error&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);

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
  throw Error({.cause = program + ' ' + HowItEnded(status)});
}

}  // namespace forage
