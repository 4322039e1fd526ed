#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "base/settings.h"
#include "pipeline/file/commands.h"

namespace forage::pipeline {

struct Pipeline;

// Runs one pipeline at the times of its schedule.
class Scheduler {
 public:
  // Reads and checks the whole file, and throws a UsageError for any fault in it.
  Scheduler(const std::filesystem::path& file, const Settings& settings, const Commands& commands);
  ~Scheduler();

  const std::string& name() const;
  // As in RunRecord::pipeline.
  const std::string& identity() const;
  // "30 8 * * * in Asia/Shanghai". Empty if the file has no schedule.
  std::string ScheduleText() const;

  struct NextRun {
    std::int64_t seconds = 0;  // Since 1970, UTC.
    std::string wall_clock;    // "2020-03-21 08:30:00" in the pipeline's zone.
  };
  // Nothing without a schedule. Safe from any thread.
  std::optional<NextRun> Next() const;

  // Blocks until cancelling is requested (base/cancellation.h), then stops the running steps and
  // returns. Runs and faults are reported on standard error; it does not throw. Without a schedule
  // it returns at once.
  void Run() const;
  // In the same way, keeps a follower running for each sync step that has `follow`.
  void KeepFollowers() const;

 private:
  std::unique_ptr<const Pipeline> pipeline_;
};

}  // namespace forage::pipeline
