#include "engine/scripts/query_stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/secret_mask.h"
#include "base/text.h"

namespace forage::engine {
namespace {

// Each takes two processes, a few threads and a dozen descriptors.
constexpr int kScriptRunsMax = 200;

// Adds up what it is given, and throws once that is over the limit.
std::function<void(std::int64_t)> CounterUpTo(const hiveql::QueryStage::Limit& limit) {
  return [&limit, sum = std::make_shared<std::atomic<std::int64_t>>(0)](std::int64_t count) {
    if (sum->fetch_add(count) + count > limit.most) throw Error(limit.error);
  };
}

void DefineRecursionLimits(DuckDb& duckdb, const hiveql::QueryStage& stage) {
  const auto start_round = [count = CounterUpTo(stage.rounds)](
                               std::size_t /*split*/, const std::vector<std::size_t>& /*columns*/) {
    count(1);
    return std::make_unique<OneBatchReader>(nullptr);
  };
  duckdb.DefineRelation(stage.relation, {.open = start_round});
  duckdb.DefineRowCounter(stage.relation, CounterUpTo(stage.rows));
}

int ChainLength(const hiveql::TranslatedQuery& query, std::string_view sql, int& runs) {
  int length = 1;
  for (const auto& [number, count] : hiveql::CountMentions(sql, hiveql::kStagePrefix)) {
    const hiveql::QueryStage& stage = *query.stages.at(number);
    if (!stage.script) continue;
    if (++runs > kScriptRunsMax) {
      throw ErrorAt(stage.script->position,
                    fmt::format("the statement runs more than {} scripts", kScriptRunsMax),
                    "split it into steps");
    }
    length = std::max(length, 1 + ChainLength(query, stage.input_sql, runs));
  }
  return length;
}

}  // namespace

int ChainedQueryCount(const hiveql::TranslatedQuery& query) {
  int runs = 0;
  return query.stages.empty() ? 1 : ChainLength(query, query.sql, runs);
}

void KeepOwnScans(hiveql::TranslatedQuery& query) {
  if (query.stages.empty()) return;
  const auto read = hiveql::CountMentions(query.sql, hiveql::kScanPrefix);
  std::vector<hiveql::QueryScan> kept;
  kept.reserve(read.size());
  for (const auto& [number, count] : read) kept.push_back(std::move(query.scans.at(number)));
  query.scans = std::move(kept);
}

void QueryStages::Open(const hiveql::TranslatedQuery& query, const ScriptContext* context,
                       EarlyEnd early_end, const InputOpener& open_input) {
  if (query.stages.empty()) return;
  for (const auto& [number, count] : hiveql::CountMentions(query.sql, hiveql::kStagePrefix)) {
    const std::shared_ptr<const hiveql::QueryStage>& stage = query.stages.at(number);
    if (!stage->script) {
      recursions_.push_back(stage);
      continue;
    }
    if (context == nullptr) {
      throw ErrorAt(stage->script->position, "TRANSFORM, MAP and REDUCE run no programs here",
                    "store the script's rows in a table with forage sql, and read that table");
    }
    hiveql::TranslatedQuery input = query;
    input.sql = stage->input_sql;
    input.schema = stage->input;
    Script& script = scripts_.emplace_back(stage, open_input(std::move(input)));
    script.stage = std::make_unique<ScriptStage>(
        *stage, *context, early_end, std::bind_front(&StageInput::Pump, script.input.get()),
        failure_);
  }
}

void QueryStages::DefineIn(DuckDb& duckdb) {
  for (const auto& stage : recursions_) DefineRecursionLimits(duckdb, *stage);
  for (Script& script : scripts_)
    duckdb.DefineRelation(script.definition->relation, script.stage->AsRelation());
}

void QueryStages::Finish() {
  for (Script& script : scripts_) script.stage->Finish();
}

void QueryStages::Abort() { failure_.Set(std::make_exception_ptr(Cancelled())); }

std::vector<std::string> QueryStages::Explain() {
  std::vector<std::string> lines;
  for (Script& script : scripts_) {
    lines.push_back(
        fmt::format("{} is the output of the script {}, which reads:", script.definition->relation,
                    Quoted(SecretMask().HideCredentials(script.definition->script->command))));
    for (const std::string& line : script.input->Explain()) lines.push_back("    " + line);
  }
  return lines;
}

std::vector<std::string> QueryStages::Notes() const {
  std::vector<std::string> notes;
  for (const Script& script : scripts_) {
    std::ranges::move(script.input->Notes(), std::back_inserter(notes));
    if (auto note = script.stage->Note()) notes.push_back(*std::move(note));
  }
  return notes;
}

}  // namespace forage::engine
