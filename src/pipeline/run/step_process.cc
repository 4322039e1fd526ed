#include "pipeline/run/step_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/cancellation.h"
#include "base/job.h"
#include "base/spawn.h"
#include "pipeline/run/shell_job.h"

namespace forage::pipeline {
namespace {

using StepClock = std::chrono::steady_clock;

// From SIGTERM to SIGKILL.
constexpr auto kStopGrace = std::chrono::seconds(10);

// The runner's end and the step's.
std::pair<Descriptor, Descriptor> NewChannel(bool is_socket) {
  std::array<int, 2> ends;
  const int result = is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                               : pipe2(ends.data(), O_CLOEXEC);
  if (result != 0) throw SystemError("", "cannot start the step", errno);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

class StepProcess {
 public:
  StepProcess(const Job& job, int lock, StepLog& log) : log_(log) {
    auto [socket, steps_socket] = NewChannel(true);
    auto [output, steps_output] = NewChannel(false);
    SpawnRequest request = {.program = kOwnProgram,
                            .arguments = {"forage", kStepCommand},
                            .descriptors = {{STDOUT_FILENO, steps_output.number()},
                                            {STDERR_FILENO, steps_output.number()},
                                            {kRunnerSocket, steps_socket.number()}},
                            .leads_group = true};
    if (lock >= 0) request.descriptors[kInheritedLock] = lock;
    pid_ = Spawn(std::move(request));
    socket_ = std::move(socket);
    output_ = std::move(output);
    steps_socket = Descriptor();  // Or else sending to a step that has died would block.
    Send(socket_.number(), job);
    shutdown(socket_.number(), SHUT_WR);
  }

  // The socket closes when the step's own process ends. False if it had to be told to stop.
  bool AwaitEnd(StepClock::time_point deadline) {
    while (socket_.IsOpen() && !IsCancelled() && StepClock::now() < deadline) Relay();
    if (!socket_.IsOpen()) return true;
    kill(-pid_, SIGTERM);
    const auto last_moment = StepClock::now() + kStopGrace;
    while ((socket_.IsOpen() || output_.IsOpen()) && StepClock::now() < last_moment) Relay();
    return false;
  }

  // Ends what is left of the group, and gives the status of its leader.
  int Reap() {
    kill(-pid_, SIGKILL);
    const int status = AwaitExit(pid_);
    // A daemon that left the group may hold the pipe, and go on writing.
    const auto last_moment = StepClock::now() + std::chrono::seconds(1);
    while (output_.IsOpen() && Relay() && StepClock::now() < last_moment) {
    }
    return status;
  }

  const std::string& reply() const { return reply_; }

 private:
  // False if nothing came for a moment.
  bool Relay() {
    constexpr int kTickMillis = 50;
    std::array<pollfd, 2> requests = {{{output_.number(), POLLIN}, {socket_.number(), POLLIN}}};
    if (poll(requests.data(), requests.size(), kTickMillis) <= 0) return false;
    std::string printed;
    if (requests[0].revents != 0 && !ReadSome(output_.number(), printed)) output_ = Descriptor();
    if (requests[1].revents != 0 && !ReadSome(socket_.number(), reply_)) socket_ = Descriptor();
    log_.AddOutput(printed);
    return true;
  }

  StepLog& log_;
  pid_t pid_ = 0;
  Descriptor socket_;
  Descriptor output_;
  std::string reply_;
};

// A commit that this cuts short is finished or undone by the next command.
void DieWithRunner() {
  pollfd runner = {.fd = kRunnerSocket};
  while (poll(&runner, 1, -1) <= 0) {
  }
  kill(0, SIGKILL);
}

JobReport DoJob(const Job& job, const std::function<JobReport(const Job&)>& run) {
  try {
    if (chdir(job.folder.c_str()) != 0) throw SystemError(job.folder, "cannot enter", errno);
    for (const auto& [name, value] : job.environment) setenv(name.c_str(), value.c_str(), 1);
    ThrowIfCancelled();
    return job.action == "shell" ? RunShellJob(job) : run(job);
  } catch (const Error& error) {
    return {.exit_code = error.ExitCode(),
            .may_retry = error.kind() == ErrorKind::kTransient,
            .error = error.what()};
  } catch (const std::exception& error) {
    return {.exit_code = 1, .error = error.what()};
  }
}

}  // namespace

JobReport RunInProcess(const Job& job, std::optional<std::chrono::milliseconds> timeout, int lock,
                       StepLog& log) {
  StepProcess process(job, lock, log);
  const bool ended_by_itself =
      process.AwaitEnd(timeout ? StepClock::now() + *timeout : StepClock::time_point::max());
  const int status = process.Reap();
  const std::optional<JobReport> report = DecodeReport(process.reply());
  const bool commits = job.action == "import" || job.action == "export" || job.action == "copy" ||
                       job.action == "sql";
  // A step that has begun takes SIGTERM as a request, so one that it ended had done nothing.
  const bool never_began = WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
  if (!report && commits && !never_began) {
    return {.exit_code = 3,
            .error = "its process " + HowItEnded(status) +
                     ", perhaps after a commit; --resume goes on without applying anything twice"};
  }
  if (ended_by_itself) {
    return report.value_or(JobReport{.exit_code = 1, .error = "its process " + HowItEnded(status)});
  }
  // It may have come to its end just then. A shell's 0 may only be its answer to the signal.
  if (report && (report->exit_code == 3 || (report->exit_code == 0 && job.action != "shell"))) {
    return *report;
  }
  if (IsCancelled()) return {.exit_code = 1, .error = "it was stopped by a signal"};
  return {
      .exit_code = 1, .may_retry = true, .error = "it timed out after " + DurationText(*timeout)};
}

void ServeRunner(const std::function<JobReport(const Job&)>& run) {
  std::string bytes;
  while (getpgrp() == getpid() && ReadSome(kRunnerSocket, bytes)) {
  }
  const std::optional<Job> job = DecodeJob(bytes);
  if (!job) throw UsageError({.cause = "only a pipeline starts steps", .fix = "use 'forage run'"});
  fcntl(kRunnerSocket, F_SETFD, FD_CLOEXEC);
  std::thread(DieWithRunner).detach();
  JobReport report = DoJob(*job, run);
  report.rows = forage::Job::Current().tallied_rows().value_or(-1);
  Send(kRunnerSocket, report);
}

}  // namespace forage::pipeline
