#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/pipeline/pipeline_commands.h"
#include "cli/pipeline/step_commands.h"
#include "pipeline/run/selection.h"

namespace forage {
namespace {

using pipeline::Status;

struct RunArguments {
  std::string file;
  pipeline::DateChoice dates;
  bool resumes = false;
  bool is_dry = false;
  bool is_quiet = false;
  bool as_json = false;
};

std::string LimitsText(const pipeline::Limits& limits) {
  std::string text;
  if (limits.retries > 0) {
    text +=
        fmt::format("; retries: {}, {} apart", limits.retries, DurationText(limits.retry_delay));
  }
  if (limits.timeout) text += "; timeout: " + DurationText(*limits.timeout);
  return text;
}

void PrintPlan(const pipeline::Pipeline& loaded, const pipeline::RunRequest& request,
               bool as_json) {
  const std::string time = request.resumed ? request.resumed->logical_time : request.time.Text();
  auto steps = nlohmann::ordered_json::array();
  std::string text = fmt::format("{} for {}{}\n", loaded.name, time,
                                 loaded.zone_name.empty() ? "" : " in " + loaded.zone_name);
  for (const pipeline::PlannedStep& step : PlanRequest(loaded, request).steps) {
    const bool is_done = step.record.outcome.status == Status::kSucceeded;
    steps.push_back({{"name", step.record.name},
                     {"action", step.record.action},
                     {"depends", step.record.depends},
                     {"does", step.shown},
                     {"done", is_done}});
    std::vector<std::string> depends;
    for (const YamlNode& node : step.definition->depends.OneOrMore())
      depends.push_back(node.Text());
    const std::string notes = (is_done ? "; done already" : "") +
                              (depends.empty() ? "" : "; after " + Join(depends, ", ")) +
                              LimitsText(step.definition->limits) +
                              (step.definition->on_failure ? "; on_failure" : "");
    text += fmt::format("  {}{}\n      {}: {}\n", step.record.name,
                        notes.empty() ? "" : "  (" + notes.substr(2) + ")", step.record.action,
                        ReplaceAll(Trim(step.shown), "\n", "\n        "));
  }
  const nlohmann::ordered_json json = {
      {"name", loaded.name}, {"logical_time", time}, {"steps", steps}};
  PrintResult(as_json ? json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'
                      : text);
}

// Nothing if there is nothing left to do.
std::optional<pipeline::RunRequest> RequestFor(const pipeline::Pipeline& loaded,
                                               const RunArguments& arguments,
                                               const pipeline::WrittenTime& time) {
  const bool has_dates = !arguments.dates.date.empty() || !arguments.dates.from.empty();
  pipeline::RunRequest request = {.time = time.time,
                                  .trigger = arguments.dates.from.empty() ? "manual" : "backfill",
                                  .is_quiet = arguments.is_quiet};
  const std::optional<pipeline::RunRecord> newest = NewestRun(loaded, has_dates ? &time : nullptr);
  if (!newest) return request;
  if (arguments.resumes && !arguments.dates.from.empty() && IsMarkedForRepeat(loaded, *newest)) {
    return request;
  }
  const bool has_succeeded = newest->outcome.status == Status::kSucceeded;
  if (arguments.resumes) request.resumed = newest;
  if (arguments.resumes && has_succeeded) {
    if (!arguments.is_quiet) {
      PrintMessage(fmt::format("{}: run {} for {} succeeded, so there is nothing to resume",
                               loaded.name, newest->id, newest->logical_time));
    }
    return std::nullopt;
  }
  if (!arguments.resumes && !has_succeeded && !arguments.is_quiet &&
      newest->logical_time.starts_with(time.time.DateText())) {
    PrintMessage(fmt::format("{}: run {} did not finish; without --resume every step runs again",
                             loaded.name, newest->id));
  }
  return request;
}

void RunPipelineFile(const RunArguments& arguments) {
  const pipeline::Pipeline loaded = LoadPipeline(arguments.file, LoadSettings(), StepCommands());
  const std::vector<pipeline::WrittenTime> times = ChosenTimes(loaded, arguments.dates);
  std::optional<pipeline::PipelineLock> lock;
  if (!arguments.is_dry) lock.emplace(loaded, pipeline::PipelineLock::IfBusy::kFail);
  if (lock && !arguments.resumes && !arguments.dates.from.empty()) {
    PlanRun(loaded, times.front().time);  // A fault in the file must leave no marks.
    MarkForRepeat(loaded, times);
  }
  for (const pipeline::WrittenTime& time : times) {
    if (IsCancelled()) throw Cancelled({.cause = "interrupted before " + time.time.Text()});
    const std::optional<pipeline::RunRequest> request = RequestFor(loaded, arguments, time);
    if (!request) continue;
    if (arguments.is_dry) {
      PrintPlan(loaded, *request, arguments.as_json);
      continue;
    }
    const pipeline::RunResult result = RunPipeline(loaded, *lock, *request);
    if (arguments.as_json) {
      pipeline::History history(loaded.settings.home);
      PrintRunAsJson(history, history.FindRun(result.id).value());
    }
    if (result.exit_code == 0) continue;
    if (&time != &times.back()) {
      PrintMessage(
          fmt::format("{}: the backfill stops with {} still to come; repeat it with --resume",
                      loaded.name, Counted(&times.back() - &time, "run")));
    }
    throw CLI::RuntimeError(result.exit_code);
  }
}

}  // namespace

void AddRunCommand(CLI::App& app) {
  const auto arguments = std::make_shared<RunArguments>();
  CLI::App& command = *app.add_subcommand("run", "Run a pipeline file's steps");
  command.add_option("file", arguments->file, "pipeline.yaml")->required();
  CLI::Option* date = AddText(command, "--date", arguments->dates.date, "DATE",
                              "The logical date, as in 2020-03-20 or 2020-03-20T08:30 (now)");
  CLI::Option* from = AddText(command, "--from", arguments->dates.from, "DATE",
                              "Backfill: run each date from this one, and stop at a failure");
  CLI::Option* to =
      AddText(command, "--to", arguments->dates.to, "DATE", "The backfill's last date");
  from->needs(to)->excludes(date);
  to->needs(from);
  command.add_flag("--resume", arguments->resumes,
                   "Go on with the last run, or each date's, and skip what has succeeded");
  command.add_flag("--dry-run", arguments->is_dry, "Check the file and show the plan; run nothing");
  command.add_flag("-q,--quiet", arguments->is_quiet, "Print only failures");
  command.add_flag("--json", arguments->as_json, "Print each run as a line of JSON");
  command.callback([arguments] { RunPipelineFile(*arguments); });
}

}  // namespace forage
