#include "pipeline/file/plan.h"

#include <fmt/format.h>

#include <regex>
#include <set>
#include <utility>

#include "base/text.h"
#include "pipeline/file/step_values.h"

namespace forage::pipeline {
namespace {

// By an assignment, a loop or a read. The date=${date} of a URL or an option is none of them.
bool ScriptSetsVariable(const std::string& script, const std::string& name) {
  const std::string pattern =
      R"((^|[\s;(])(NAME=(?!["']?\$\{NAME)|for +NAME +in\b|read( +[\w-]+)* +NAME\b))";
  return std::regex_search(script, std::regex(ReplaceAll(pattern, "NAME", name)));
}

void PlanShell(const YamlNode& action, const StepValues& values, PlannedStep& step) {
  const std::string& script = action.Text();
  if (Trim(script).empty()) throw action.Failure("the shell command is empty", "give one");
  // The shell would take these for variables of its own, and put nothing in their place.
  for (const auto& [name, value] : values.by_name()) {
    if (step.job.environment.contains(name)) continue;
    for (const char next : {'}', ':', '-', '+'}) {
      if (script.find("${" + name + next) == std::string::npos ||
          ScriptSetsVariable(script, name)) {
        continue;
      }
      throw action.Failure(
          fmt::format("${{{}}} is not filled in inside a shell command", name),
          fmt::format("write \"$FORAGE_{}\", or give the value a name under env", ToUpper(name)));
    }
  }
  values.mask().AddShellScript(script);
  values.mask().AddEnvironment();
  for (const auto& [name, value] : step.job.environment) values.mask().AddVariable(name, value);
  step.job.script = script;
  step.shown = script;
}

// `key` is the connection's own, such as token or header, and `node` its value or a part of that.
void AddOptionSecrets(const std::string& key, const YamlNode& node,
                      const std::vector<OptionSpec>& options, SecretMask& mask) {
  if (!node.IsText()) {
    for (const YamlNode& part : node.IsList() ? node.Items() : node.Entries())
      AddOptionSecrets(key, part, options, mask);
    return;
  }
  std::string value;
  try {
    value = WithEnvironment(node);
  } catch (const Error&) {
    return;  // Only a step that uses the option needs its variables, and it adds the value itself.
  }
  const auto spec = std::ranges::find(options, ReplaceAll(key, "_", "-"), &OptionSpec::name);
  const bool is_secret_property =
      spec != options.end() && spec->is_secret_name != nullptr && spec->is_secret_name(node.key());
  if (NamesSecret(key) || NamesSecret(node.key()) || is_secret_property) mask.Add(value);
  mask.HideArguments({"import", "--" + key, value}, options);
}

PlannedStep PlanStep(const StepDefinition& definition, std::string name, const StepValues& values) {
  const Pipeline& pipeline = values.pipeline();
  const std::string& action = definition.action.key();
  PlannedStep step = {.definition = &definition,
                      .record = {.name = std::move(name), .action = action},
                      .job = {.action = action,
                              .folder = pipeline.file.parent_path(),
                              .environment = {{"FORAGE_HOME", pipeline.settings.home},
                                              {"FORAGE_PIPELINE", pipeline.name}}}};
  TextMap& environment = step.job.environment;
  environment["FORAGE_STEP"] = step.record.name;
  for (const auto& [key, value] : values.by_name()) environment["FORAGE_" + ToUpper(key)] = value;
  for (const YamlNode& entry : definition.environment.Entries()) {
    if (entry.key().empty() || entry.key().find('=') != std::string::npos) {
      throw entry.Failure(Quoted(entry.key()) + " cannot name a variable", "write 'NAME: value'");
    }
    environment[entry.key()] = values.Filled(entry);
    values.mask().AddVariable(entry.key(), environment[entry.key()]);
  }
  const auto plan = action == "shell"                      ? PlanShell
                    : action == "sql" || action == "check" ? PlanSql
                                                           : PlanCommand;
  plan(definition.action, values, step);
  step.shown = SecretMask().Hide(values.mask().Masked(step.shown));
  return step;
}

std::vector<PlannedStep> PlanItems(const Pipeline& pipeline, const StepDefinition& definition,
                                   const LogicalTime& time, SecretMask& mask) {
  const StepValues shared(pipeline, time, {}, mask);
  if (definition.for_each.IsNull()) return {PlanStep(definition, definition.name, shared)};
  std::vector<PlannedStep> steps;
  std::set<std::string> items;
  for (const YamlNode& node : definition.for_each.Items()) {
    const std::string item = shared.Filled(node);
    const std::string shown = Printable(mask.Hide(shared.Shown(node)));
    if (!items.insert(shown).second) {
      throw node.Failure("the item " + Quoted(shown) + " is given twice", "keep one");
    }
    steps.push_back(PlanStep(definition, fmt::format("{}[{}]", definition.name, shown),
                             StepValues(pipeline, time, {{"item", item}}, mask)));
    steps.back().item = item;
  }
  return steps;
}

}  // namespace

Plan PlanRun(const Pipeline& pipeline, const LogicalTime& time) {
  constexpr std::size_t kStepsMax = 2000;
  Plan plan;
  plan.mask.AddEnvironment();
  for (const auto& [name, connection] : pipeline.connections) {
    plan.mask.Hide(connection.url.Reveal());
    for (const YamlNode& option : connection.options)
      AddOptionSecrets(option.key(), option, pipeline.commands.flags_of("copy"), plan.mask);
  }
  std::map<std::string, std::vector<std::string>> names_by_definition;
  std::set<const StepDefinition*> hooks = {pipeline.on_failure.get()};
  for (const StepDefinition& definition : pipeline.steps) {
    if (plan.steps.size() + definition.for_each.OneOrMore().size() > kStepsMax) {
      throw definition.action.Failure("with their items, there are more than 2,000 steps",
                                      "split the pipeline");
    }
    std::vector<std::string> depends;
    for (const YamlNode& node : definition.depends.OneOrMore()) {
      const std::vector<std::string>& names = names_by_definition.at(node.Text());
      depends.insert(depends.end(), names.begin(), names.end());
    }
    for (PlannedStep& step : PlanItems(pipeline, definition, time, plan.mask)) {
      step.record.depends = depends;
      names_by_definition[definition.name].push_back(step.record.name);
      plan.steps.push_back(std::move(step));
    }
    hooks.insert(definition.on_failure.get());
  }
  for (const StepDefinition* hook : hooks) {
    if (hook != nullptr)
      PlanHook(pipeline, *hook, time, {"step", "item", "error", "log"}, plan.mask);
  }
  return plan;
}

PlannedStep PlanHook(const Pipeline& pipeline, const StepDefinition& hook, const LogicalTime& time,
                     const StepFailure& failure, SecretMask& mask) {
  const TextMap told = {{"step", failure.step},
                        {"item", failure.item},
                        {"error", failure.error},
                        {"log", failure.log_file}};
  return PlanStep(hook, hook.name, StepValues(pipeline, time, told, mask));
}

}  // namespace forage::pipeline
