#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/secret_mask.h"
#include "pipeline/file/pipeline.h"
#include "pipeline/history/history.h"

// A pipeline's steps for one logical time, with every value filled in and checked.
namespace forage::pipeline {

using TextMap = std::map<std::string, std::string>;

// All that a step's process is told. It holds secrets.
struct Job {
  std::string action;
  std::string folder;
  TextMap environment;                 // Added to the runner's own.
  std::vector<std::string> arguments;  // Of a command such as import, from its name on.

  std::string script;  // Of shell, sql or check.
  std::string script_name;
  std::string database;
  TextMap variables;  // Hive's, each name with its namespace.
  TextMap parameters;

  std::string once;
  std::string progress_file;
};

struct PlannedStep {
  const StepDefinition* definition = nullptr;
  std::string item;
  StepRecord record;
  Job job;
  std::string shown;  // What it does, with no secret.
  // Of a sync with `follow`: the arguments of its follower. Its job only catches up.
  std::vector<std::string> follower_arguments;
};

struct Plan {
  std::vector<PlannedStep> steps;  // Each after those that it depends on.
  SecretMask mask;
};

// What a hook is told.
struct StepFailure {
  std::string step;
  std::string item;
  std::string error;
  std::string log_file;
};

// Both throw a UsageError with the line. The pipeline must outlive what they return.
Plan PlanRun(const Pipeline& pipeline, const LogicalTime& time);
PlannedStep PlanHook(const Pipeline& pipeline, const StepDefinition& hook, const LogicalTime& time,
                     const StepFailure& failure, SecretMask& mask);

}  // namespace forage::pipeline
