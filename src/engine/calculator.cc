#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <mutex>
#include <set>
#include <utility>

#include "base/text.h"
#include "engine/duck_db.h"
#include "engine/engine.h"
#include "types/column_builder.h"
#include "types/column_view.h"

namespace forage {
namespace {

bool HasValidText(const ColumnView& column, std::int64_t first, std::int64_t end) {
  for (std::int64_t row = first; row < end; ++row) {
    if (column.IsNull(row)) continue;
    if (column.type().IsText() && !IsValidUtf8(column.Bytes(row))) return false;
    const bool is_struct = column.kind() == TypeKind::kStruct;
    for (const ColumnView& child : column.children()) {
      if (!HasValidText(child, is_struct ? row : column.Begin(row),
                        is_struct ? row + 1 : column.End(row))) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

class Calculator::State {
 public:
  State(const Settings& settings, Schema input,
        const std::vector<hiveql::TranslatedExpression>& expressions,
        std::optional<std::int64_t> now_millis)
      : settings_(settings), clock_(settings), input_(std::move(input)) {
    if (now_millis) clock_.now_utc = Timestamp::FromNanos(Int128{*now_millis} * 1'000'000);
    std::vector<std::string> items;
    for (const hiveql::TranslatedExpression& expression : expressions) {
      items.push_back(expression.sql);
      output_.push_back({hiveql::PositionalName(output_.size()), expression.type});
      used_columns_.insert(expression.used_columns.begin(), expression.used_columns.end());
    }
    select_ = fmt::format("SELECT {} FROM input", Join(items, ", "));
  }

  Batch Compute(const Batch& batch) {
    if (output_.empty()) return BatchBuilder({}).Finish(batch->num_rows());
    for (const std::size_t index : used_columns_) {
      const Column& column = input_[index];
      if (!column.type.IsText() && !column.type.IsNested()) continue;
      if (HasValidText({column.type, *batch->column_data(static_cast<int>(index))}, 0,
                       batch->num_rows())) {
        continue;
      }
      throw Error({.place = "column " + column.name,
                   .cause = "its text is not valid UTF-8",
                   .fix = "declare the column binary, or name its charset"});
    }
    std::unique_ptr<Worker> worker = TakeWorker();
    worker->batch = batch;
    worker->duckdb.Start();
    Batch result = worker->duckdb.All();
    worker->batch = nullptr;
    const std::lock_guard lock(mutex_);
    idle_workers_.push_back(std::move(worker));
    return result;
  }

 private:
  struct Worker {
    Worker(const Settings& settings, const engine::QueryClock& clock)
        : duckdb(settings, clock, {}) {}

    Batch batch;
    engine::DuckDb duckdb;
  };

  std::unique_ptr<Worker> TakeWorker() {
    if (const std::lock_guard lock(mutex_); !idle_workers_.empty()) {
      std::unique_ptr<Worker> worker = std::move(idle_workers_.back());
      idle_workers_.pop_back();
      return worker;
    }
    Schema positional = input_;
    for (std::size_t i = 0; i < positional.size(); ++i) {
      positional[i].name = hiveql::PositionalName(i);
    }
    auto worker = std::make_unique<Worker>(settings_, clock_);
    worker->duckdb.DefineRelation("input",
                                  engine::RelationOverBatch(std::move(positional), &worker->batch));
    worker->duckdb.Prepare(select_, output_);
    return worker;
  }

  Settings settings_;
  engine::QueryClock clock_;
  Schema input_;
  Schema output_;
  std::set<std::size_t> used_columns_;
  std::string select_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_workers_;
};

Calculator::Calculator(const Settings& settings, Schema input,
                       const std::vector<hiveql::TranslatedExpression>& expressions,
                       std::optional<std::int64_t> now_millis)
    : state_(std::make_unique<State>(settings, std::move(input), expressions, now_millis)) {}

Calculator::~Calculator() = default;

Batch Calculator::Compute(const Batch& batch) const { return state_->Compute(batch); }

Batch Calculator::ComputeOnce() const { return Compute(BatchBuilder({}).Finish(1)); }

}  // namespace forage
