#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/pipeline/pipeline_commands.h"
#include "pipeline/file/pipeline.h"
#include "pipeline/history/recorder.h"

namespace forage {
namespace {

using pipeline::Outcome;
using pipeline::RunRecord;
using pipeline::StepRecord;
using RunJson = nlohmann::ordered_json;

constexpr std::size_t kShownLogMaxBytes = 64 << 20;

struct RunsArguments {
  std::string run;
  std::string step;
  std::string name;
  int limit = 20;
  bool shows_logs = false;
  bool as_json = false;
};

std::string ClockText(const TimeZone& zone, std::int64_t millis) {
  return pipeline::LogicalTime::OfInstant(zone, millis / 1000).Text();
}

std::optional<std::int64_t> MillisTaken(const Outcome& outcome) {
  const bool is_running = outcome.status == pipeline::Status::kRunning;
  if (!outcome.started_millis || (!outcome.ended_millis && !is_running)) return std::nullopt;
  return outcome.ended_millis.value_or(pipeline::NowMillis()) - *outcome.started_millis;
}

// Status, start, time and rows.
std::vector<std::string> OutcomeCells(const Outcome& outcome, const TimeZone& zone) {
  const std::optional<std::int64_t> millis = MillisTaken(outcome);
  return {std::string(StatusName(outcome.status)),
          outcome.started_millis ? ClockText(zone, *outcome.started_millis) : "",
          !millis            ? ""
          : *millis < 60'000 ? fmt::format("{:.1f}s", static_cast<double>(*millis) / 1000)
                             : DurationText(std::chrono::seconds(*millis / 1000)),
          outcome.rows ? WithThousands(*outcome.rows) : ""};
}

void AddOutcome(RunJson& json, const Outcome& outcome) {
  const auto instant = [](const std::optional<std::int64_t>& millis) {
    return millis ? RunJson(ReplaceAll(ClockText(TimeZone::Utc(), *millis), " ", "T") + 'Z')
                  : RunJson();
  };
  const std::optional<std::int64_t> millis = MillisTaken(outcome);
  json["status"] = StatusName(outcome.status);
  json["rows"] = outcome.rows;
  json["started"] = instant(outcome.started_millis);
  json["ended"] = instant(outcome.ended_millis);
  json["seconds"] = millis ? RunJson(static_cast<double>(*millis) / 1000) : RunJson();
  json["error"] = outcome.error.empty() ? RunJson() : RunJson(outcome.error);
}

RunJson RunAsJson(pipeline::History& history, const RunRecord& run, bool with_logs = false) {
  RunJson json = {
      {"id", run.id}, {"kind", run.pipeline.empty() ? "command" : "pipeline"}, {"name", run.name}};
  json[run.pipeline.empty() ? "command" : "file"] = run.command;
  AddOutcome(json, run.outcome);
  if (run.pipeline.empty()) return json;
  json["trigger"] = run.trigger;
  json["logical_time"] = run.logical_time;
  json["steps"] = RunJson::array();
  for (const StepRecord& step : history.Steps(run)) {
    RunJson entry = {{"name", step.name},
                     {"action", step.action},
                     {"depends", step.depends},
                     {"attempts", step.attempts}};
    AddOutcome(entry, step.outcome);
    if (with_logs) entry["log"] = history.Log(run.id, step.name, kShownLogMaxBytes);
    json["steps"].push_back(std::move(entry));
  }
  return json;
}

std::string JsonLine(const RunJson& json) {
  return json.dump(-1, ' ', false, RunJson::error_handler_t::replace) + '\n';
}

std::string RunsTable(const std::vector<RunRecord>& runs, const TimeZone& zone) {
  constexpr std::size_t kCommandMaxBytes = 100;
  std::vector<std::vector<std::string>> rows = {
      {"RUN", "STATUS", "STARTED", "TIME", "ROWS", "WHAT"}};
  for (const RunRecord& run : runs) {
    std::vector<std::string> row = OutcomeCells(run.outcome, zone);
    row.insert(row.begin(), std::to_string(run.id));
    row.push_back(run.pipeline.empty()
                      ? Printable(pipeline::Shortened(run.command, kCommandMaxBytes))
                      : fmt::format("{} for {} ({})", run.name, run.logical_time, run.trigger));
    rows.push_back(std::move(row));
  }
  return AlignColumns(rows, "rllrrl");
}

std::string RunDetails(pipeline::History& history, const RunRecord& run, const TimeZone& zone) {
  std::string text = RunsTable({run}, zone) + '\n' + Printable(run.command) + '\n';
  std::vector<std::vector<std::string>> rows = {
      {"STEP", "ACTION", "STATUS", "STARTED", "TIME", "ROWS", "ATTEMPTS"}};
  std::string errors;
  for (const StepRecord& step : history.Steps(run)) {
    std::vector<std::string> row = OutcomeCells(step.outcome, zone);
    row.insert(row.begin(), {step.name, step.action});
    row.push_back(std::to_string(step.attempts));
    rows.push_back(std::move(row));
    if (!step.outcome.error.empty())
      errors += fmt::format("{}: {}\n", step.name, step.outcome.error);
  }
  if (errors.empty() && !run.outcome.error.empty()) errors = run.outcome.error + '\n';
  if (rows.size() > 1) text += '\n' + AlignColumns(rows, "llllrrr");
  if (!errors.empty()) text += '\n' + errors;
  return text;
}

// Of every step, of one, or of one's items.
std::string RunLogs(pipeline::History& history, const RunRecord& run, const std::string& wanted) {
  std::vector<std::string> names;
  std::string text;
  for (const StepRecord& step : history.Steps(run)) {
    names.push_back(step.name);
    const std::string log = history.Log(run.id, step.name, kShownLogMaxBytes);
    if (step.name == wanted) return log;
    if (wanted.empty() || step.name.starts_with(wanted + '[')) {
      text += fmt::format("\n== {}\n{}", step.name, log);
    }
  }
  if (!text.empty() || wanted.empty()) return text;
  throw Error(
      {.cause = fmt::format("run {} has no step {}", run.id, Quoted(wanted)),
       .fix = NearNameHint(wanted, names, fmt::format("'forage runs {}' lists them", run.id))});
}

RunRecord ChosenRun(pipeline::History& history, const RunsArguments& arguments) {
  if (arguments.run == "last") {
    const std::vector<RunRecord> runs = history.Runs({.name = arguments.name, .limit = 1});
    if (!runs.empty()) return runs.front();
  } else if (const auto run = history.FindRun(ParseInteger(arguments.run).value_or(0))) {
    return *run;
  }
  throw Error({.cause = "there is no run " + Quoted(arguments.run),
               .fix = "give a number that 'forage runs' lists, or last"});
}

void ShowRuns(const RunsArguments& arguments) {
  const Settings settings = LoadSettings();
  const TimeZone zone = TimeZone::Find(settings.timezone).value_or(TimeZone::Utc());
  pipeline::History history(settings.home);
  if (!arguments.run.empty()) {
    const RunRecord run = ChosenRun(history, arguments);
    if (arguments.as_json) return PrintResult(JsonLine(RunAsJson(history, run, true)));
    if (!arguments.step.empty()) return PrintResult(RunLogs(history, run, arguments.step));
    return PrintResult(RunDetails(history, run, zone) +
                       (arguments.shows_logs ? RunLogs(history, run, "") : ""));
  }
  const std::vector<RunRecord> runs =
      history.Runs({.name = arguments.name, .limit = arguments.limit});
  if (arguments.as_json) {
    RunJson list = RunJson::array();
    for (const RunRecord& run : runs) list.push_back(RunAsJson(history, run));
    return PrintResult(JsonLine(list));
  }
  if (runs.empty()) {
    return PrintMessage(arguments.name.empty()
                            ? "Nothing has run yet."
                            : "No run has the name " + Quoted(arguments.name) + '.');
  }
  PrintResult(RunsTable(runs, zone));
  if (MessagesGoToTerminal())
    PrintMessage("'forage runs RUN --logs' shows a run's steps and logs.");
}

}  // namespace

void PrintRunAsJson(pipeline::History& history, const RunRecord& run) {
  // Not PrintResult(), whose failure would end a run that succeeded with another code than 0.
  std::fputs(JsonLine(RunAsJson(history, run)).c_str(), stdout);
  std::fflush(stdout);
}

void AddRunsCommand(CLI::App& app) {
  const auto arguments = std::make_shared<RunsArguments>();
  CLI::App& command =
      *app.add_subcommand("runs", "List what has run, or show one run's steps and logs");
  CLI::Option* run =
      command.add_option("id", arguments->run, "A run's number, or last: show its steps");
  command.add_option("step", arguments->step, "Print this step's log");
  command.add_flag("--logs", arguments->shows_logs, "Print every step's log too")->needs(run);
  AddText(command, "--name", arguments->name, "NAME", "Only this pipeline's or command's runs");
  command.add_option("-n,--limit", arguments->limit, "List this many of the newest (20)")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
  command.add_flag("--json", arguments->as_json, "Print JSON, with each run's steps");
  command.callback([arguments] { ShowRuns(*arguments); });
}

}  // namespace forage
