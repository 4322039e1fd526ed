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

// A script's output as a relation. The script starts when its first row of input is there, and is
// killed with all its children when the relation's reader is destroyed.
class ScriptStage {
 public:
  // Runs the query that the script reads, and hands over its batches until `take` throws.
  using Input = std::function<void(const std::function<void(const Batch&)>& take)>;

  // Refuses a missing program and an unsupported format. `stage` and `failure` must outlive it.
  ScriptStage(const hiveql::QueryStage& stage, const ScriptContext& context, Input input,
              ScriptFailure& failure);

  // It can be read only once, and this must outlive the reading.
  Relation AsRelation();
  // Says so if the script printed text that is not UTF-8.
  std::optional<std::string> Note() const;

 private:
  class Run;

  const hiveql::QueryStage& stage_;
  ScriptContext context_;
  Input input_;
  ScriptFailure& failure_;
  SpawnRequest request_;
  Job& job_ = Job::Current();  // DuckDB's threads work for no job of their own.
  std::atomic<bool> has_run_ = false;
  std::atomic<bool> met_invalid_text_ = false;
};

}  // namespace forage::engine
