#include "engine/duck_db.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <exception>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include "base/job.h"
#include "base/text.h"
#include "engine/batches.h"
#include "engine/kernels/registry.h"
#include "engine/position_filter.h"
#include "hiveql/functions/native.h"

namespace forage::engine {
namespace {

std::size_t TextBytesOf(ColumnBuilder& column) {
  constexpr std::size_t kValueBytes = 8;
  std::size_t bytes = column.bytes().size() + column.size() * kValueBytes;
  for (ColumnBuilder& child : column.children()) bytes += TextBytesOf(child);
  return bytes;
}

}  // namespace

DuckDb::DuckDb(const Settings& settings, QueryClock clock, const Options& options)
    : clock_(std::move(clock)), stopper_(options.deadline, [this] { Interrupt(); }) {
  instance_ = DuckDbInstance::Borrow(
      {.threads = options.threads,
       .keeps_order = options.keeps_order,
       .reads_relations_once = options.reads_relations_once,
       .memory_bytes = MemoryLimitBytes(settings),
       .spill_parent = options.may_spill ? std::optional(SpillParent(settings)) : std::nullopt});
  SetInterruptible(instance_->connection());
}

DuckDb::~DuckDb() {
  // Each of these steps may wait for DuckDB's threads.
  const QueryStopper::Call call(stopper_);
  Interrupt();
  SetInterruptible(nullptr);
  const auto close = [this] {
    duckdb_destroy_result(&result_);
    statement_.reset();
    if (!has_failed_) DuckDbInstance::GiveBack(std::move(instance_));
    instance_.reset();
  };
  if (std::uncaught_exceptions() == 0) {
    close();
  } else {
    // While an exception unwinds this thread, DuckDB would free a connection without waiting for
    // the tasks that still use it.
    std::jthread(InThisJob(close)).join();
  }
}

void DuckDb::SetInterruptible(duckdb_connection connection) {
  const std::lock_guard lock(interrupt_mutex_);
  interruptible_ = connection;
}

void DuckDb::Interrupt() {
  const std::lock_guard lock(interrupt_mutex_);
  if (interruptible_ != nullptr) duckdb_interrupt(interruptible_);
}

std::string DuckDb::DefineRelation(const std::string& name, Relation relation) {
  std::string select =
      RegisterRelation(instance_->connection(), name + "_rows", std::move(relation), failures_);
  DefineView(name, select);
  return select;
}

void DuckDb::DefineFilter(const DirectRead& read) {
  if (!read.filter_name.empty()) RegisterPositionFilter(instance_->connection(), read, failures_);
}

void DuckDb::DefineRowCounter(const std::string& name,
                              std::function<void(std::int64_t rows)> count) {
  RegisterRowCounter(instance_->connection(), name, std::move(count), failures_);
}

void DuckDb::DefineView(const std::string& name, const std::string& select) {
  PrepareStatement(fmt::format("CREATE VIEW {} AS {}", name, select));
  Start();
}

void DuckDb::Prepare(const std::string& select, Schema schema) {
  // The vectors are read as raw memory, so their types are made certain.
  std::vector<std::string> casts;
  casts.reserve(schema.size());
  for (const Column& column : schema) {
    casts.push_back(fmt::format("#{}::{}", casts.size() + 1, hiveql::DuckDbTypeName(column.type)));
  }
  PrepareStatement(fmt::format("SELECT {} FROM ({})", Join(casts, ", "), select));
  schema_ = std::move(schema);
}

void DuckDb::PrepareStatement(const std::string& sql) {
  for (hiveql::NativeSignature& signature : hiveql::FindNativeCalls(sql)) {
    if (!kernel_names_.insert(signature.name).second) continue;
    RegisterKernel(instance_->connection(), std::move(signature), clock_, stopper_, failures_);
  }
  const QueryStopper::Call call(stopper_);
  duckdb_prepared_statement statement = nullptr;
  const duckdb_state state = duckdb_prepare(instance_->connection(), sql.c_str(), &statement);
  statement_.reset(statement);
  if (state == DuckDBError) Fail(duckdb_prepare_error(statement));
}

void DuckDb::Start() {
  stopper_.CheckCauses();
  const QueryStopper::Call call(stopper_);
  duckdb_destroy_result(&result_);
  ended_ = false;
  if (duckdb_execute_prepared_streaming(statement_.get(), &result_) == DuckDBError) {
    Fail(duckdb_result_error(&result_));
  }
}

OwnedChunk DuckDb::Fetch() {
  const std::lock_guard lock(result_mutex_);
  stopper_.CheckCauses();
  const QueryStopper::Call call(stopper_);
  OwnedChunk chunk(ended_ ? nullptr : duckdb_fetch_chunk(result_));
  if (chunk) return chunk;
  ended_ = true;
  // A stream that failed midway ends just as a finished one does.
  if (const char* message = duckdb_result_error(&result_)) Fail(message);
  return nullptr;
}

Batch DuckDb::Collect(std::int64_t rows_max, std::size_t bytes_max) {
  BatchBuilder builder(schema_);
  std::int64_t rows = 0;
  for (std::size_t bytes = 0; rows < rows_max && bytes < bytes_max;) {
    const OwnedChunk chunk = Fetch();
    if (!chunk) break;
    const std::size_t count = duckdb_data_chunk_get_size(chunk.get());
    bytes = 0;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const VectorReader vector(schema_[i].type, duckdb_data_chunk_get_vector(chunk.get(), i),
                                count);
      AppendVector(vector, {0, count}, builder.columns()[i]);
      bytes += TextBytesOf(builder.columns()[i]);
    }
    rows += static_cast<std::int64_t>(count);
  }
  return builder.Finish(rows);
}

Batch DuckDb::Next(std::int64_t rows_max) {
  constexpr std::size_t kBatchBytes = 2 << 20;
  Batch batch = Collect(rows_max, kBatchBytes);
  return batch->num_rows() == 0 ? nullptr : batch;
}

Batch DuckDb::All() {
  return Collect(std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::size_t>::max());
}

std::string DuckDb::Plan(const std::string& select) {
  PrepareStatement("EXPLAIN " + select);
  schema_ = {{"kind", {TypeKind::kString}}, {"plan", {TypeKind::kString}}};
  Start();
  const Batch batch = All();
  return std::string(ViewColumns(schema_, *batch)[1].Bytes(0));
}

void DuckDb::Fail(const char* message) {
  has_failed_ = true;
  stopper_.CheckCauses();
  const std::string_view text = message == nullptr ? "it failed and gave no reason" : message;
  failures_.RethrowIfCauseOf(text);
  const std::string first_line(text.substr(0, text.find('\n')));
  if (text.starts_with("Out of Memory")) {
    throw OutOfMemoryError(
        {.cause = first_line,
         .fix = "raise the setting memory_limit, or free the disk that holds forage's home"});
  }
  throw DuckDbError({.place = "DuckDB", .cause = first_line});
}

}  // namespace forage::engine
