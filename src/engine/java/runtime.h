#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/settings.h"
#include "catalog/function.h"
#include "engine/spill_folder.h"
#include "hiveql/analysis/java_function.h"

namespace forage::java {
class Worker;
}

namespace forage::engine {

// The first int of a request to the worker's FunctionService.
enum class JavaRequest {
  // A name, a class and its jars. Gives the kind of function, and the two texts of its description.
  kInspect,
  // The same, then the settings, five flags and the arguments. Gives the result's type, and whether
  // the function is deterministic, is stateful and may forward rows as it closes.
  kDescribe,
  // As kDescribe. Gives the number of a new instance.
  kOpen,
  // That number and a batch. Gives a column with the results of the batch's first rows, at least
  // one.
  kRun,
  // That number.
  kClose,
};

// The one worker in which a session's Java functions run. Safe from any thread.
class JavaRuntime {
 public:
  // The functions run in `folder`.
  JavaRuntime(Settings settings, std::filesystem::path folder);

  const Settings& settings() const { return settings_; }
  // Starts it if it has not been started, or has ended.
  std::shared_ptr<java::Worker> RunningWorker();

 private:
  Settings settings_;
  std::filesystem::path folder_;
  SpillFolder scratch_;
  std::mutex mutex_;
  std::shared_ptr<java::Worker> worker_;
};

// Throws if the jars hold no such function. `hive_settings` has names and values in turn.
std::shared_ptr<const hiveql::JavaFunction> LoadJavaFunction(
    std::shared_ptr<JavaRuntime> runtime, const FunctionDefinition& definition,
    const std::vector<std::string>& jars, std::vector<std::string> hive_settings);

}  // namespace forage::engine
