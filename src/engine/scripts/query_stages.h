#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/duck_db.h"
#include "engine/scripts/script_stage.h"
#include "hiveql/analysis/translator.h"

namespace forage::engine {

// A query that a script reads, with its tables' files listed.
class StageInput {
 public:
  virtual ~StageInput() = default;

  // Runs it on the calling thread, and hands over its rows in their order.
  virtual void Pump(const ScriptStage::Take& take) = 0;
  virtual std::vector<std::string> Explain() = 0;
  virtual std::vector<std::string> Notes() const = 0;
};

// The stages that one query's SQL reads.
class QueryStages {
 public:
  using InputOpener = std::function<std::unique_ptr<StageInput>(hiveql::TranslatedQuery input)>;

  // Refuses a script if there is no context.
  void Open(const hiveql::TranslatedQuery& query, const ScriptContext* context, EarlyEnd early_end,
            const InputOpener& open_input);

  bool has_scripts() const { return !scripts_.empty(); }
  // This must outlive `duckdb`.
  void DefineIn(DuckDb& duckdb);
  // Once DuckDB has gone: awaits the scripts that it left running, and throws if any has failed.
  void Finish();
  // Makes those who wait for a script throw. Safe from any thread.
  void Abort();
  std::vector<std::string> Explain();
  std::vector<std::string> Notes() const;

 private:
  struct Script {
    std::shared_ptr<const hiveql::QueryStage> definition;
    std::unique_ptr<StageInput> input;
    std::unique_ptr<ScriptStage> stage;
  };

  ScriptFailure failure_;
  std::vector<Script> scripts_;
  std::vector<std::shared_ptr<const hiveql::QueryStage>> recursions_;
};

// The length of the longest chain of queries that run at once, joined by scripts.
int ChainedQueryCount(const hiveql::TranslatedQuery& query);

// Drops the scans that only the query's scripts read.
void KeepOwnScans(hiveql::TranslatedQuery& query);

}  // namespace forage::engine
