#include "pipeline/run/pipeline_lock.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "pipeline/history/recorder.h"

namespace forage::pipeline {

PipelineLock::PipelineLock(const Pipeline& pipeline, IfBusy if_busy) {
  constexpr auto kPollInterval = std::chrono::milliseconds(100);
  constexpr int kPollsForSurvivors = 50;
  const std::filesystem::path path =
      RunsFolder(pipeline.settings.home) /
      fmt::format("pipeline-{:016x}.lock", StableHash(pipeline.identity));
  MakeRunsFolder(pipeline.settings.home);
  file_ = Descriptor::Open(path);
  History history(pipeline.settings.home);
  for (std::int64_t polls = 0; flock(file_.number(), LOCK_EX | LOCK_NB) != 0; ++polls) {
    if (errno != EWOULDBLOCK) throw SystemError(path.string(), "cannot lock", errno);
    if (if_busy == IfBusy::kWait) {
      if (polls == kPollsForSurvivors) {
        PrintMessage(
            fmt::format("{}: waiting until no process holds {}", pipeline.name, path.string()));
      }
    } else {
      for (const RunRecord& run :
           history.Runs({.pipeline = pipeline.identity, .limit = kRunsKeptPerPipeline})) {
        if (run.outcome.status != Status::kRunning) continue;
        throw Error(
            {.place = pipeline.name,
             .cause = fmt::format("run {} of this pipeline is still running", run.id),
             .fix = fmt::format("wait for it; 'forage runs {}' shows how far it is", run.id)});
      }
      if (polls == kPollsForSurvivors) {
        throw Error({.place = pipeline.name,
                     .cause = "a process of an earlier run still holds " + path.string(),
                     .fix = "wait for it, or end it"});
      }
    }
    SleepUnlessCancelled(kPollInterval);
  }
}

// Closing would not do: a daemon that a step started shares the lock.
PipelineLock::~PipelineLock() { flock(file_.number(), LOCK_UN); }

}  // namespace forage::pipeline
