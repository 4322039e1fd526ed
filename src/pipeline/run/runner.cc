#include "pipeline/run/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/parallel.h"
#include "base/text.h"
#include "pipeline/history/recorder.h"
#include "pipeline/run/resume.h"
#include "pipeline/run/step_process.h"

namespace forage::pipeline {
namespace {

LogicalTime TimeOfRequest(const Pipeline& pipeline, const RunRequest& request) {
  if (!request.resumed) return request.time;
  return {request.resumed->logical_seconds,
          ParseWrittenTime(request.resumed->logical_time, pipeline.zone).time.wall_seconds};
}

RunRecord RecordOfRequest(const Pipeline& pipeline, const RunRequest& request) {
  std::random_device random;
  RunRecord run = request.resumed.value_or(
      RunRecord{.pipeline = pipeline.identity,
                .name = pipeline.name,
                .command = pipeline.file,
                .trigger = request.trigger,
                .logical_time = request.time.Text(),
                .logical_seconds = request.time.utc_seconds,
                .token = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random())});
  run.outcome = {.status = Status::kRunning, .started_millis = NowMillis()};
  return run;
}

std::vector<StepRecord> RecordsOf(const Plan& plan) {
  std::vector<StepRecord> records;
  records.reserve(plan.steps.size());
  for (const PlannedStep& step : plan.steps) records.push_back(step.record);
  return records;
}

std::string TimeTaken(const Outcome& outcome) {
  const auto millis =
      static_cast<double>(outcome.ended_millis.value() - outcome.started_millis.value());
  return fmt::format("{:.1f} s", millis / 1000);
}

class Run {
 public:
  Run(const Pipeline& pipeline, const PipelineLock& lock, const RunRequest& request, Plan plan)
      : pipeline_(pipeline),
        lock_(lock),
        request_(request),
        time_(TimeOfRequest(pipeline, request)),
        plan_(std::move(plan)),
        run_(RecordOfRequest(pipeline, request)),
        recorder_(pipeline.settings.home, run_, RecordsOf(plan_)) {
    for (const PlannedStep& step : plan_.steps) outcomes_[step.record.name] = &step.record.outcome;
  }

  RunResult Execute() {
    Say(fmt::format("{}: {} run {} for {}", pipeline_.name,
                    request_.resumed ? "resuming" : "starting", recorder_.id(), time_.Text()));
    const auto workers = std::min<std::size_t>(pipeline_.parallel, plan_.steps.size());
    ParallelFor(workers, workers, [&](std::size_t /*worker*/) {
      while (PlannedStep* step = TakeReadyStep()) RunStep(*step);
    });
    return Finish();
  }

  // For a run whose steps could not be planned.
  RunResult FailAtStart(const Error& error) {
    run_.outcome.error = plan_.mask.MaskedMessage(error.what());
    exit_codes_.push_back(1);
    if (pipeline_.on_failure) {
      StepLog log(FileOf("plan", ".log"), "", plan_.mask);
      log.AddNote(run_.outcome.error);
      RunHook(*pipeline_.on_failure, {"plan", "", run_.outcome.error, FileOf("plan", ".log")}, log);
    }
    return Finish();
  }

 private:
  void Say(const std::string& line) const {
    if (!request_.is_quiet) PrintMessage(line);
  }

  std::filesystem::path FileOf(const std::string& step, const char* extension) const {
    return StepFile(pipeline_.settings.home, recorder_.id(), step, extension);
  }

  // Work that has been done stands, whether or not the history can be written.
  template <typename Write>
  void Record(const Write& write) {
    try {
      write();
    } catch (const Error& error) {
      PrintMessage(fmt::format("Warning: {}", error.what()));
    }
  }

  // Null once no step is left to start.
  PlannedStep* TakeReadyStep() {
    std::unique_lock lock(mutex_);
    while (!IsCancelled()) {
      bool is_any_waiting = false;
      for (PlannedStep& step : plan_.steps) {
        if (step.record.outcome.status != Status::kWaiting) continue;
        step.record.outcome.status = Readiness(step.record);
        if (step.record.outcome.status == Status::kRunning) return &step;
        if (step.record.outcome.status == Status::kWaiting) {
          is_any_waiting = true;
        } else {
          Record([&] { recorder_.Update(step.record); });
          Say(step.record.name + ": skipped");
        }
      }
      if (!is_any_waiting) break;
      step_ended_.wait(lock);
    }
    return nullptr;
  }

  // Running, waiting or skipped.
  Status Readiness(const StepRecord& step) const {
    Status readiness = Status::kRunning;
    for (const std::string& name : step.depends) {
      const Status status = outcomes_.at(name)->status;
      if (status == Status::kWaiting || status == Status::kRunning) {
        readiness = Status::kWaiting;
      } else if (status != Status::kSucceeded) {
        return Status::kSkipped;
      }
    }
    return readiness;
  }

  void Publish(PlannedStep& step, const Outcome& outcome, int exit_code = 0) {
    const std::lock_guard lock(mutex_);
    if (outcome.status == Status::kRunning) ++step.record.attempts;
    if (exit_code != 0) exit_codes_.push_back(exit_code);
    step.record.outcome = outcome;
    Record([&] { recorder_.Update(step.record); });
    step_ended_.notify_all();
  }

  // Every attempt has the same key, so what one has committed the next leaves alone.
  Job JobOf(const PlannedStep& step, const std::string& name) const {
    Job job = step.job;
    job.environment["FORAGE_RUN"] = std::to_string(recorder_.id());
    job.once = fmt::format("run {}, step {}", run_.token, name);
    job.progress_file = FileOf(name, ".progress");
    return job;
  }

  JobReport RunWithRetries(const PlannedStep& step, const Job& job, StepLog& log,
                           const std::function<void()>& on_attempt) const {
    const Limits& limits = step.definition->limits;
    for (int retry = 1;; ++retry) {
      on_attempt();
      JobReport report = RunInProcess(job, limits.timeout, lock_.descriptor(), log);
      report.error = plan_.mask.MaskedMessage(report.error);
      if (!report.may_retry || retry > limits.retries || IsCancelled()) return report;
      const std::string note = fmt::format("{}; retry {} of {} in {}", report.error, retry,
                                           limits.retries, DurationText(limits.retry_delay));
      log.AddNote(note);
      Say(step.record.name + ": " + note);
      try {
        SleepUnlessCancelled(limits.retry_delay);
      } catch (const Cancelled&) {
        return report;
      }
    }
  }

  void RunStep(PlannedStep& step) {
    const std::string& name = step.record.name;
    Outcome outcome = {.status = Status::kRunning, .started_millis = NowMillis()};
    std::optional<StepLog> log;
    JobReport report;
    try {
      log.emplace(FileOf(name, ".log"), request_.is_quiet ? "" : name, plan_.mask);
      Record([&] { RecordDefinition(pipeline_, recorder_.id(), step); });
      report = RunWithRetries(step, JobOf(step, name), *log, [&] {
        Publish(step, outcome);
        log->AddNote(fmt::format("attempt {}, {}", step.record.attempts,
                                 LogicalTime::OfInstant(pipeline_.zone, NowSeconds()).Text()));
      });
    } catch (const std::exception& error) {
      report = {.exit_code = 1, .error = plan_.mask.MaskedMessage(error.what())};
      if (!log) log.emplace("", "", plan_.mask);
    }
    outcome.status = StatusOfExit(report.exit_code);
    if (outcome.status == Status::kFailed && IsCancelled()) outcome.status = Status::kInterrupted;
    if (report.rows >= 0) outcome.rows = report.rows;
    outcome.ended_millis = NowMillis();
    outcome.error = report.error;
    ReportStep(name, outcome, *log);
    Publish(step, outcome, report.exit_code);
    if (report.exit_code != 0 && !IsCancelled() && step.definition->on_failure) {
      RunHook(*step.definition->on_failure, {name, step.item, report.error, FileOf(name, ".log")},
              *log);
    }
  }

  void ReportStep(const std::string& name, const Outcome& outcome, StepLog& log) const {
    std::string line = fmt::format(
        "{} after {}",
        outcome.status == Status::kUnknown ? "outcome unknown" : StatusName(outcome.status),
        TimeTaken(outcome));
    if (outcome.rows) line += ", " + Counted(*outcome.rows, "row");
    if (!outcome.error.empty()) line += ": " + outcome.error;
    log.AddNote(line);
    if (outcome.status == Status::kSucceeded) return Say(name + ": " + line);
    const std::string unseen = request_.is_quiet ? log.Tail(20) : "";
    PrintMessage(fmt::format("{}{}{}: {}", unseen, unseen.empty() ? "" : "\n", name, line));
  }

  // What the hook prints joins the step's log only afterwards, since it may be reading that.
  void RunHook(const StepDefinition& hook, const StepFailure& failure, StepLog& steps_log) const {
    SecretMask mask = plan_.mask;
    StepLog log("", request_.is_quiet ? "" : hook.name, mask);
    JobReport report;
    try {
      const PlannedStep step = PlanHook(pipeline_, hook, time_, failure, mask);
      const std::string name = fmt::format("{}/{}/{}", failure.step, hook.name, NowMillis());
      report = RunWithRetries(step, JobOf(step, name), log, [] {});
    } catch (const std::exception& error) {
      report = {.exit_code = 1, .error = error.what()};
    }
    const std::string line =
        hook.name + (report.exit_code == 0 ? " ran" : " failed too: " + mask.Masked(report.error));
    log.AddNote(line);
    const std::string printed = log.Tail(200);
    steps_log.AddNote(printed.empty() ? line : line + '\n' + printed);
    if (report.exit_code != 0) PrintMessage(failure.step + ": " + line);
  }

  RunResult Finish() {
    Outcome& outcome = run_.outcome;
    bool is_whole = exit_codes_.empty();
    for (const PlannedStep& step : plan_.steps) {
      const Outcome& its = step.record.outcome;
      is_whole &= its.status == Status::kSucceeded;
      if (its.rows) outcome.rows = outcome.rows.value_or(0) + *its.rows;
      if (outcome.error.empty() && !its.error.empty())
        outcome.error = step.record.name + ": " + its.error;
    }
    const auto count = [&](int code) { return std::ranges::count(exit_codes_, code); };
    const bool only_differs = count(4) > 0 && count(4) == std::ssize(exit_codes_);
    const int exit_code = is_whole ? 0 : count(3) > 0 ? 3 : only_differs ? 4 : 1;
    outcome.status =
        exit_code == 1 && IsCancelled() ? Status::kInterrupted : StatusOfExit(exit_code);
    outcome.ended_millis = NowMillis();
    Record([&] { recorder_.Finish(outcome); });
    const std::string line =
        fmt::format("{}: run {} {} after {}", pipeline_.name, recorder_.id(),
                    outcome.status == Status::kUnknown       ? "ended with an unknown outcome"
                    : outcome.status == Status::kInterrupted ? "was interrupted"
                                                             : StatusName(outcome.status),
                    TimeTaken(outcome));
    if (is_whole) {
      Say(line);
    } else if (plan_.steps.empty()) {
      PrintMessage(line + ": " + outcome.error);
    } else {
      PrintMessage(
          fmt::format("{}; see 'forage runs {}', and go on with --resume", line, recorder_.id()));
    }
    return {recorder_.id(), exit_code};
  }

  const Pipeline& pipeline_;
  const PipelineLock& lock_;
  const RunRequest& request_;
  const LogicalTime time_;
  Plan plan_;
  RunRecord run_;

  std::mutex mutex_;  // Guards the steps' records and all below.
  std::condition_variable step_ended_;
  RunRecorder recorder_;
  std::map<std::string, const Outcome*> outcomes_;
  std::vector<int> exit_codes_;  // Of the steps that did not succeed.
};

}  // namespace

Plan PlanRequest(const Pipeline& pipeline, const RunRequest& request) {
  Plan plan = PlanRun(pipeline, TimeOfRequest(pipeline, request));
  if (request.resumed) TakeOverEarlierSteps(pipeline, *request.resumed, plan);
  return plan;
}

RunResult RunPipeline(const Pipeline& pipeline, const PipelineLock& lock,
                      const RunRequest& request) {
  Plan plan;
  try {
    plan = PlanRequest(pipeline, request);
  } catch (const Error& error) {
    if (request.trigger != "schedule") throw;
    // A script was broken since the scheduler started, and nobody is watching. A resumed run keeps
    // its steps and its token, so that --resume still knows what it has committed.
    return Run(pipeline, lock, request, {}).FailAtStart(error);
  }
  return Run(pipeline, lock, request, std::move(plan)).Execute();
}

}  // namespace forage::pipeline
