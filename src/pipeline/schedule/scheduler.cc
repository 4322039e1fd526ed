#include "pipeline/schedule/scheduler.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/cancellation.h"
#include "base/console.h"
#include "pipeline/history/recorder.h"
#include "pipeline/run/runner.h"
#include "pipeline/schedule/due.h"
#include "pipeline/schedule/followers.h"

namespace forage::pipeline {
namespace {

// In short naps, since the clock may be set and the machine may sleep.
void SleepUntil(std::int64_t utc_seconds) {
  for (std::int64_t left = 0; (left = utc_seconds * 1000 - NowMillis()) > 0;) {
    SleepUnlessCancelled(std::chrono::milliseconds(std::min<std::int64_t>(left, 5000)));
  }
}

void AwaitNextMoment(const Pipeline& pipeline) {
  const std::filesystem::path& home = pipeline.settings.home;
  const std::int64_t handled = HandledUntil(home, pipeline.identity, NowSeconds());
  const LogicalTime next = pipeline.schedule->cron.NextAfter(handled);
  if (next.utc_seconds > NowSeconds()) {
    PrintMessage(fmt::format("{}: the next run is at {}", pipeline.name, next.Text()));
  }
  try {
    SleepUntil(next.utc_seconds);
  } catch (const Cancelled&) {
    // Nothing was missed until now, so an edited schedule must not catch up on this wait.
    const std::int64_t now = NowSeconds();
    if (handled < now && now < next.utc_seconds) MarkHandledUntil(home, pipeline.identity, now);
    throw;
  }
}

// A run for the moment that did not start ahead of it, whoever started it.
std::optional<RunRecord> RunFor(History& history, const Pipeline& pipeline,
                                const LogicalTime& time) {
  for (const RunRecord& run : history.Runs(
           {.pipeline = pipeline.identity, .logical_seconds = time.utc_seconds, .limit = 1})) {
    if (run.outcome.started_millis >= time.utc_seconds * 1000) return run;
  }
  return std::nullopt;
}

bool MayResumeUnasked(History& history, const RunRecord& run) {
  return run.outcome.status == Status::kInterrupted &&
         std::ranges::none_of(history.Steps(run), [](const StepRecord& step) {
           return step.outcome.status == Status::kUnknown;
         });
}

// A moment counts as handled only once its run has ended, so a restart comes back to it.
void HandleDueMoment(const Pipeline& pipeline) {
  const std::filesystem::path& home = pipeline.settings.home;
  const PipelineLock lock(pipeline, PipelineLock::IfBusy::kWait);
  const std::int64_t handled = HandledUntil(home, pipeline.identity, NowSeconds());
  const std::optional<DueMoment> due = FindDueMoment(*pipeline.schedule, handled, NowSeconds());
  if (!due) return;  // Another scheduler was first.
  History history(home);
  const std::optional<RunRecord> earlier = RunFor(history, pipeline, due->time);
  if (due->passes_over_others || (!due->may_start && !earlier)) {
    PrintMessage(fmt::format("{}: passing over what was missed from {} on, as catch_up says",
                             pipeline.name, pipeline.schedule->cron.NextAfter(handled).Text()));
  }
  if (earlier ? MayResumeUnasked(history, *earlier) : due->may_start) {
    ThrowIfCancelled();
    RunPipeline(pipeline, lock, {.time = due->time, .trigger = "schedule", .resumed = earlier});
    ThrowIfCancelled();
  }
  MarkHandledUntil(home, pipeline.identity, due->time.utc_seconds);
}

}  // namespace

Scheduler::Scheduler(const std::filesystem::path& file, const Settings& settings,
                     const Commands& commands)
    : pipeline_(std::make_unique<const Pipeline>(LoadPipeline(file, settings, commands))) {
  PlanRun(*pipeline_, LogicalTime::OfInstant(pipeline_->zone, NowSeconds()));
}

Scheduler::~Scheduler() = default;

const std::string& Scheduler::name() const { return pipeline_->name; }

const std::string& Scheduler::identity() const { return pipeline_->identity; }

std::string Scheduler::ScheduleText() const {
  if (!pipeline_->schedule) return "";
  return fmt::format("{} in {}", pipeline_->schedule->line,
                     pipeline_->zone_name.empty() ? "this machine's zone" : pipeline_->zone_name);
}

std::optional<Scheduler::NextRun> Scheduler::Next() const {
  if (!pipeline_->schedule) return std::nullopt;
  const LogicalTime next = pipeline_->schedule->cron.NextAfter(NowSeconds());
  return NextRun{next.utc_seconds, next.Text()};
}

void Scheduler::KeepFollowers() const { pipeline::KeepFollowers(*pipeline_); }

void Scheduler::Run() const {
  constexpr std::int64_t kPauseAfterFaultSeconds = 30;
  const Pipeline& pipeline = *pipeline_;
  for (std::int64_t not_before = 0; pipeline.schedule && !IsCancelled();) {
    try {
      SleepUntil(not_before);
      AwaitNextMoment(pipeline);
      HandleDueMoment(pipeline);
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      PrintMessage(fmt::format("{}: {} (trying again in {} s)", pipeline.name, error.what(),
                               kPauseAfterFaultSeconds));
      not_before = NowSeconds() + kPauseAfterFaultSeconds;
    }
  }
}

}  // namespace forage::pipeline
