#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "pipeline/run/messages.h"
#include "pipeline/run/step_log.h"

// A step is a process of this same program, which leads a process group. So it can be stopped with
// all that it started, and its crash ends no other step.
namespace forage::pipeline {

// Runs the job to its end, its time-out or a request to cancel, and leaves no process of its group.
// The step shares `lock`, which therefore stays held for as long as any part of the step lives.
// It is -1 for none.
JobReport RunInProcess(const Job& job, std::optional<std::chrono::milliseconds> timeout, int lock,
                       StepLog& log);

// The other side: takes a job from the runner, does it and reports. If the runner dies, so does the
// whole group. `run` does every action but shell, and throws as a command does.
void ServeRunner(const std::function<JobReport(const Job&)>& run);

}  // namespace forage::pipeline
