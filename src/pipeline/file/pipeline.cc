#include "pipeline/file/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/table.h"
#include "pipeline/file/references.h"

namespace forage::pipeline {
namespace {

using std::chrono::milliseconds;

const std::vector<std::string> kActionKeys = {"import", "sql",    "export", "copy",
                                              "sync",   "verify", "check",  "shell"};
const std::vector<std::string> kLimitKeys = {"retries", "retry_delay", "timeout"};

Limits ReadLimits(const YamlNode& node, Limits limits) {
  if (const YamlNode* retries = node.Find("retries")) {
    limits.retries = static_cast<int>(retries->Integer(0, 1000));
  }
  if (const YamlNode* delay = node.Find("retry_delay")) limits.retry_delay = ReadDuration(*delay);
  if (const YamlNode* timeout = node.Find("timeout")) {
    limits.timeout =
        timeout->Text() == "none" ? std::nullopt : std::optional(ReadDuration(*timeout));
    if (limits.timeout == milliseconds(0)) {
      throw timeout->Failure("a timeout of 0 leaves no time", "write none for no limit");
    }
  }
  return limits;
}

YamlNode OrNull(const YamlNode* node) { return node == nullptr ? YamlNode() : *node; }

StepDefinition ReadAction(const YamlNode& node, std::vector<std::string> keys,
                          const Limits& limits) {
  keys.insert(keys.begin(), kActionKeys.begin(), kActionKeys.end());
  keys.insert(keys.end(), kLimitKeys.begin(), kLimitKeys.end());
  keys.emplace_back("env");
  node.AllowKeys(keys);
  const YamlNode* action = nullptr;
  for (const YamlNode& entry : node.Entries()) {
    if (std::ranges::find(kActionKeys, entry.key()) == kActionKeys.end()) continue;
    if (action != nullptr) {
      throw entry.Failure(
          fmt::format("{} has both {} and {}", Quoted(node.key()), action->key(), entry.key()),
          "make two steps, one of which depends on the other");
    }
    action = &entry;
  }
  if (action == nullptr) {
    throw node.Failure(Quoted(node.key()) + " has no action",
                       "give it one of " + Join(kActionKeys, ", "));
  }
  return {.name = node.key(),
          .action = *action,
          .environment = OrNull(node.Find("env")),
          .limits = ReadLimits(node, limits)};
}

// A hook that hangs must not hold up the schedule for ever.
std::shared_ptr<const StepDefinition> ReadHook(const YamlNode& owner) {
  const YamlNode* hook = owner.Find("on_failure");
  if (hook == nullptr) return nullptr;
  return std::make_shared<const StepDefinition>(
      ReadAction(*hook, {}, {.timeout = std::chrono::minutes(10)}));
}

StepDefinition ReadStep(const YamlNode& node, const Limits& defaults,
                        const std::shared_ptr<const StepDefinition>& hook) {
  if (node.key().empty() || Printable(node.key()) != node.key() ||
      node.key().find_first_of("[]/") != std::string::npos) {
    throw node.Failure(Quoted(node.key()) + " cannot name a step", "leave out [, ] and /");
  }
  StepDefinition step = ReadAction(node, {"depends", "for_each", "on_failure"}, defaults);
  step.depends = OrNull(node.Find("depends"));
  step.for_each = OrNull(node.Find("for_each"));
  if (node.Find("for_each") != nullptr && step.for_each.Items().empty()) {
    throw step.for_each.Failure("for_each has no items", "list some, or remove the step");
  }
  step.on_failure = node.Find("on_failure") != nullptr ? ReadHook(node) : hook;
  return step;
}

// Puts each step after those that it depends on, and otherwise keeps the file's order.
class StepSorter {
 public:
  explicit StepSorter(const std::vector<StepDefinition>& steps) {
    for (const StepDefinition& step : steps) {
      names_.push_back(step.name);
      by_name_[step.name] = &step;
    }
  }

  std::vector<StepDefinition> Sorted() && {
    for (const std::string& name : names_) Place(*by_name_.at(name));
    return std::move(sorted_);
  }

 private:
  void Place(const StepDefinition& step) {
    if (placed_.contains(step.name)) return;
    path_.push_back(step.name);
    for (const YamlNode& node : step.depends.OneOrMore()) {
      const std::string& name = node.Text();
      if (!by_name_.contains(name)) {
        throw node.Failure("there is no step " + Quoted(name),
                           NearNameHint(name, names_, "list steps' names, as in [a, b]"));
      }
      if (const auto start = std::ranges::find(path_, name); start != path_.end()) {
        throw node.Failure(fmt::format("these steps depend on each other in a cycle: {} -> {}",
                                       Join({start, path_.end()}, " -> "), name),
                           "remove one of the dependencies");
      }
      Place(*by_name_.at(name));
    }
    path_.pop_back();
    placed_.insert(step.name);
    sorted_.push_back(step);
  }

  std::vector<std::string> names_;
  std::map<std::string, const StepDefinition*> by_name_;
  std::vector<std::string> path_;
  std::set<std::string> placed_;
  std::vector<StepDefinition> sorted_;
};

std::vector<StepDefinition> ReadSteps(const YamlNode& root,
                                      const std::shared_ptr<const StepDefinition>& hook) {
  constexpr std::size_t kDefinitionsMax = 1000;
  const YamlNode defaults = OrNull(root.Find("defaults"));
  defaults.AllowKeys(kLimitKeys);
  const Limits limits = ReadLimits(defaults, {});
  const YamlNode* written = root.Find("steps");
  if (written == nullptr || written->Entries().empty()) {
    throw(written == nullptr ? root : *written)
        .Failure("the pipeline has no steps", "add 'steps:', and under it 'NAME: {sql: …}'");
  }
  if (written->Entries().size() > kDefinitionsMax) {
    throw written->Failure("there are more than 1,000 steps", "use for_each for similar ones");
  }
  std::vector<StepDefinition> steps;
  for (const YamlNode& node : written->Entries()) steps.push_back(ReadStep(node, limits, hook));
  return StepSorter(steps).Sorted();
}

void ReadZone(const YamlNode& root, Pipeline& pipeline) {
  const YamlNode* written = root.Find("timezone");
  const YamlNode* schedule = root.Find("schedule");
  if (schedule != nullptr && schedule->IsMap() && schedule->Find("timezone") != nullptr) {
    if (written != nullptr) throw written->Failure("the schedule has a timezone too", "keep one");
    written = schedule->Find("timezone");
  }
  pipeline.zone_name = written != nullptr ? WithEnvironment(*written) : pipeline.settings.timezone;
  const std::optional<TimeZone> zone = TimeZone::Find(pipeline.zone_name);
  if (!zone) {
    throw(written != nullptr ? *written : root)
        .Failure("there is no time zone " + Quoted(pipeline.zone_name),
                 "use a name such as Asia/Shanghai or UTC");
  }
  pipeline.zone = *zone;
}

Schedule ReadSchedule(const YamlNode& node, const TimeZone& zone) {
  CatchUp catch_up = CatchUp::kLatest;
  if (node.IsMap()) {
    node.AllowKeys({"cron", "timezone", "catch_up"});
    if (const YamlNode* choice = node.Find("catch_up")) {
      catch_up = static_cast<CatchUp>(choice->Choice({"all", "latest", "none"}));
    }
  }
  const YamlNode& written = node.IsMap() ? node.Get("cron") : node;
  const std::string line = WithEnvironment(written);
  try {
    return {line, Cron(line, zone), catch_up};
  } catch (const Error& error) {
    throw written.Failure(error);
  }
}

std::string ReadDatabase(const YamlNode* node) {
  if (node == nullptr) return std::string(kDefaultDatabase);
  std::string name = ToLower(WithEnvironment(*node));
  try {
    CheckObjectName(name);
  } catch (const Error& error) {
    throw node->Failure(error);
  }
  return name;
}

// Also those of a connection that no step uses.
void CheckConnectionKeys(const Pipeline& pipeline) {
  std::vector<std::string> keys = {"url", "user", "password"};
  for (const char* command : {"import", "export", "copy", "sync", "verify"}) {
    for (const OptionSpec& flag : pipeline.commands.flags_of(command)) {
      keys.push_back(ReplaceAll(flag.name, "-", "_"));
    }
  }
  for (const auto& [name, connection] : pipeline.connections) {
    for (const YamlNode& option : connection.options) {
      if (std::ranges::find(keys, ReplaceAll(option.key(), "-", "_")) != keys.end()) continue;
      throw option.Failure(
          fmt::format("there is no key {} in {}", Quoted(option.key()), Quoted(name)),
          NearNameHint(option.key(), keys, "use url, user, password or a command's flag"));
    }
  }
}

}  // namespace

Pipeline LoadPipeline(const std::filesystem::path& file, const Settings& settings,
                      const Commands& commands) {
  const YamlNode root = YamlNode::Load(file);
  root.AllowKeys({"name", "database", "schedule", "timezone", "parallel", "defaults", "connections",
                  "steps", "on_failure"});
  Pipeline pipeline = {
      .settings = settings,
      .commands = commands,
      .file = std::filesystem::canonical(absolute(file).parent_path()) / file.filename(),
      .name = file.stem(),
      .database = ReadDatabase(root.Find("database")),
      .connections = ReadConnections(root.Find("connections"))};
  pipeline.identity = pipeline.file;
  if (const YamlNode* name = root.Find("name")) {
    pipeline.name = pipeline.identity = Printable(Trim(WithEnvironment(*name)));
    if (pipeline.name.empty())
      throw name->Failure("the name is empty", "give one, or remove the key");
  }
  ReadZone(root, pipeline);
  if (const YamlNode* schedule = root.Find("schedule")) {
    pipeline.schedule = ReadSchedule(*schedule, pipeline.zone);
  }
  if (const YamlNode* parallel = root.Find("parallel")) {
    pipeline.parallel = static_cast<int>(parallel->Integer(1, 64));
  }
  CheckConnectionKeys(pipeline);
  pipeline.on_failure = ReadHook(root);
  pipeline.steps = ReadSteps(root, pipeline.on_failure);
  return pipeline;
}

milliseconds ReadDuration(const YamlNode& node) {
  const std::string written = WithEnvironment(node);
  if (const auto duration = ParseDuration(written, std::chrono::days(366))) return *duration;
  throw node.Failure(fmt::format("{} cannot be {}", node.key(), Quoted(written)),
                     "write a time of up to a year, as in 30s, 10m or 1h30m");
}

}  // namespace forage::pipeline
