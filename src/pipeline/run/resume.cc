#include "pipeline/run/resume.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>

#include "base/text.h"
#include "base/text_file.h"
#include "pipeline/history/run_files.h"

namespace forage::pipeline {
namespace {

// Neither the order of a map's keys nor a changed password makes another step.
std::string DefinitionText(const YamlNode& node) {
  if (node.IsText()) return NamesCredential(node.key()) ? "" : WithoutUrlPasswords(node.Text());
  std::vector<std::string> parts;
  for (const YamlNode& part : node.IsList() ? node.Items() : node.Entries())
    parts.push_back(part.key() + ':' + DefinitionText(part));
  if (node.IsMap()) std::ranges::sort(parts);
  return '[' + Join(parts, "\n") + ']';
}

std::string DefinitionHash(const PlannedStep& step) {
  return std::to_string(StableHash(
      Join({step.record.action, DefinitionText(step.definition->action),
            DefinitionText(step.definition->environment), step.job.database, step.job.script},
           "\n")));
}

std::filesystem::path DefinitionFile(const Pipeline& pipeline, std::int64_t run,
                                     const PlannedStep& step) {
  return StepFile(pipeline.settings.home, run, step.record.name, ".definition");
}

// A run of forage 0.2 has no such record.
bool WasEdited(const Pipeline& pipeline, std::int64_t run, const PlannedStep& step) {
  const std::filesystem::path file = DefinitionFile(pipeline, run, step);
  const std::string recorded = exists(file) ? ReadSmallTextFile(file) : "";
  return !recorded.empty() && recorded != DefinitionHash(step);
}

bool OnlyReads(const StepRecord& step) { return step.action == "check" || step.action == "verify"; }

// An import, export or copy whose end was not seen skips itself if it had committed.
bool MayBeSkipped(const StepRecord& step) {
  const Outcome& outcome = step.outcome;
  const bool is_end_unseen =
      outcome.status == Status::kUnknown || (step.attempts > 0 && !outcome.ended_millis);
  return outcome.status == Status::kSucceeded ||
         (is_end_unseen &&
          (step.action == "import" || step.action == "export" || step.action == "copy"));
}

}  // namespace

void RecordDefinition(const Pipeline& pipeline, std::int64_t run, const PlannedStep& step) {
  const std::filesystem::path file = DefinitionFile(pipeline, run, step);
  if (!(std::ofstream(file) << DefinitionHash(step) << std::flush))
    throw SystemError(file.string(), "cannot write", errno);
}

void TakeOverEarlierSteps(const Pipeline& pipeline, const RunRecord& run, Plan& plan) {
  std::map<std::string, StepRecord> earlier;
  for (const StepRecord& step : History(pipeline.settings.home).Steps(run)) {
    earlier[step.name] = step;
  }
  std::string added;
  for (PlannedStep& step : plan.steps) {
    const auto found = earlier.extract(step.record.name);
    if (found.empty()) {
      added = step.record.name;
      continue;
    }
    step.record.attempts = found.mapped().attempts;
    const Outcome& outcome = found.mapped().outcome;
    if (MayBeSkipped(found.mapped()) && WasEdited(pipeline, run.id, step)) {
      if (OnlyReads(step.record)) continue;
      throw Error({.place = fmt::format("run {}", run.id),
                   .cause = fmt::format(
                       "its step {} has been edited since it ran, and resuming would skip the edit",
                       Quoted(step.record.name)),
                   .fix = "undo that edit to resume, or start a new run"});
    }
    if (outcome.status == Status::kSucceeded) step.record.outcome = outcome;
  }
  // Steps are known by their names, so a renamed one would be applied twice.
  for (const auto& [name, gone] : earlier) {
    const bool changed_nothing = gone.attempts == 0 || OnlyReads(gone) ||
                                 (gone.outcome.status == Status::kFailed && gone.action != "sql");
    if (added.empty() || changed_nothing) continue;
    throw Error({.place = fmt::format("run {}", run.id),
                 .cause = fmt::format("its step {} is gone from the file, and {} is new",
                                      Quoted(name), Quoted(added)),
                 .fix = "give a renamed step its old name back to resume, or start a new run"});
  }
}

}  // namespace forage::pipeline
