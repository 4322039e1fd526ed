#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/duration.h"
#include "base/settings.h"
#include "pipeline/file/commands.h"
#include "pipeline/file/connections.h"
#include "pipeline/file/yaml.h"
#include "pipeline/schedule/cron.h"

// A pipeline file as written, for any date. docs/pipelines.md describes it.
namespace forage::pipeline {

struct Limits {
  int retries = 0;
  std::chrono::milliseconds retry_delay = std::chrono::seconds(30);
  std::optional<std::chrono::milliseconds> timeout;
};

struct StepDefinition {
  std::string name;
  YamlNode action;  // Its key names the action.
  YamlNode depends;
  YamlNode for_each;
  YamlNode environment;
  Limits limits;
  std::shared_ptr<const StepDefinition> on_failure;  // Its own, or else the pipeline's.
};

// What becomes of the moments that were missed.
enum class CatchUp { kAll, kLatest, kNone };

struct Schedule {
  std::string line;
  Cron cron;
  CatchUp catch_up = CatchUp::kLatest;
};

struct Pipeline {
  Settings settings;
  Commands commands;
  std::filesystem::path file;  // Absolute.
  std::string name;
  std::string identity;  // Its `name`, or else its file.
  std::string database;
  TimeZone zone;
  std::string zone_name;  // Empty for the machine's.
  std::optional<Schedule> schedule;
  int parallel = 4;
  std::map<std::string, NamedConnection> connections;
  std::vector<StepDefinition> steps;  // Each after those that it depends on.
  std::shared_ptr<const StepDefinition> on_failure;
};

// Throws a UsageError with the line. PlanRun() checks the actions, which may depend on the date.
Pipeline LoadPipeline(const std::filesystem::path& file, const Settings& settings,
                      const Commands& commands);

// 30s, 10m or 1h30m. A number with no unit is seconds.
std::chrono::milliseconds ReadDuration(const YamlNode& node);

}  // namespace forage::pipeline
