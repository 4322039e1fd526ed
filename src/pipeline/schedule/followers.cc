#include "pipeline/schedule/followers.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <thread>

#include "base/cancellation.h"
#include "base/console.h"
#include "pipeline/file/plan.h"
#include "pipeline/history/recorder.h"
#include "pipeline/run/step_process.h"

namespace forage::pipeline {
namespace {

// The pause doubles while a follower keeps ending sooner than the longest one.
constexpr std::chrono::seconds kShortestRestartPause(1);
constexpr std::chrono::seconds kLongestRestartPause(60);

// Returns why it ended.
std::string RunFollower(const PlannedStep& step, const SecretMask& mask) {
  try {
    Job job = step.job;
    job.arguments = step.follower_arguments;
    StepLog log("", step.record.name, mask);
    const JobReport report = RunInProcess(job, std::nullopt, -1, log);
    return report.error.empty() ? "it was stopped" : mask.MaskedMessage(report.error);
  } catch (const std::exception& error) {
    return mask.MaskedMessage(error.what());
  }
}

void KeepFollower(const PlannedStep& step, const SecretMask& mask) {
  for (std::chrono::seconds pause(0);;) {
    const auto start = std::chrono::steady_clock::now();
    const std::string reason = RunFollower(step, mask);
    if (IsCancelled()) return;
    if (std::chrono::steady_clock::now() - start > kLongestRestartPause) pause = {};
    pause = std::clamp(pause * 2, kShortestRestartPause, kLongestRestartPause);
    PrintMessage(fmt::format("{}: the follower has ended, and starts again in {}: {}",
                             step.record.name, DurationText(pause), reason));
    try {
      SleepUnlessCancelled(pause);
    } catch (const Cancelled&) {
      return;
    }
  }
}

}  // namespace

void KeepFollowers(const Pipeline& pipeline) {
  try {
    const Plan plan = PlanRun(pipeline, LogicalTime::OfInstant(pipeline.zone, NowSeconds()));
    std::list<std::jthread> threads;
    for (const PlannedStep& step : plan.steps) {
      if (!step.follower_arguments.empty())
        threads.emplace_back([&] { KeepFollower(step, plan.mask); });
    }
  } catch (const std::exception& error) {
    PrintMessage(fmt::format("{}: {}", pipeline.name, error.what()));
  }
}

}  // namespace forage::pipeline
