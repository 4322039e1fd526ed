#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/job.h"
#include "base/spawn.h"
#include "engine/relation.h"
#include "engine/scripts/script_context.h"
#include "hiveql/analysis/stages.h"

namespace forage::engine {

// The first failure among the scripts of one query. DuckDB cannot interrupt a thread that waits
// for a script, so each looks here while it waits.
class ScriptFailure {
 public:
  void Set(std::exception_ptr failure);
  void ThrowIfSet() const;

 private:
  mutable std::mutex mutex_;
  std::exception_ptr failure_;
};

// What becomes of a script whose further rows the query does not need, as under LIMIT or EXISTS.
enum class EarlyEnd {
  kKill,
  kAwait,  // Its input ends early, and its exit code counts, as in Hive.
};

// A script's output as a relation. The script starts when its first row of input is there, and is
// killed with all its children when this is destroyed.
class ScriptStage {
 public:
  // Gives whether it wants more.
  using Take = std::function<bool(const Batch&)>;
  // Runs the query that the script reads, and hands over its batches.
  using Input = std::function<void(const Take&)>;

  // Refuses a missing program and an unsupported format. `stage` and `failure` must outlive it.
  ScriptStage(const hiveql::QueryStage& stage, const ScriptContext& context, EarlyEnd early_end,
              Input input, ScriptFailure& failure);
  ~ScriptStage();

  // It can be read only once, and this must outlive the reading.
  Relation AsRelation();
  // Once the relation's reader has gone: awaits the script if it still runs, and throws its
  // failure.
  void Finish();
  // Says so if the script printed text that is not UTF-8.
  std::optional<std::string> Note() const;

 private:
  class Run;
  class Reader;

  const hiveql::QueryStage& stage_;
  ScriptContext context_;
  EarlyEnd early_end_;
  Input input_;
  ScriptFailure& failure_;
  SpawnRequest request_;
  Job& job_ = Job::Current();  // DuckDB's threads work for no job of their own.
  std::atomic<bool> has_run_ = false;
  std::atomic<bool> met_invalid_text_ = false;
  std::unique_ptr<Run> unfinished_;  // Last, so that it ends before what it uses.
};

}  // namespace forage::engine
