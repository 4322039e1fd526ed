#include "engine/duck_db.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include "base/job.h"
#include "base/text.h"
#include "engine/batches.h"
#include "engine/kernels/registry.h"
#include "engine/memory/paced_reader.h"
#include "engine/memory/vector_bytes.h"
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

// Writes each view's SELECT where the SQL reads it. CREATE VIEW would take as long as a small
// query, and would open Parquet files once more.
std::string WithViews(std::string_view sql,
                      const std::map<std::string, std::string, std::less<>>& views) {
  constexpr std::string_view kFrom = " FROM ";
  // The SQL reads a view under this prefix, and only so, if a WITH query hides its name.
  constexpr std::string_view kSchema = "main.";
  std::set<std::string_view> hidden;
  std::string text;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < sql.size() && !views.empty(); ++at) {
    if (sql[at] == '\'' || sql[at] == '"') at = std::min(sql.find(sql[at], at + 1), sql.size() - 1);
    if (sql[at] != ' ' || !sql.substr(at).starts_with(kFrom)) continue;
    const std::size_t start = at + kFrom.size();
    const std::size_t end = std::min(sql.find_first_of(" ,()", start), sql.size());
    std::string_view name = sql.substr(start, end - start);
    if (hidden.contains(name)) continue;
    if (name.starts_with(kSchema)) hidden.insert(name = name.substr(kSchema.size()));
    const auto view = views.find(name);
    if (view == views.end()) continue;
    text += fmt::format("{}({}) AS {}", sql.substr(copied, start - copied), view->second, name);
    copied = end;
  }
  return text.append(sql.substr(copied));
}

}  // namespace

DuckDb::DuckDb(const Settings& settings, QueryClock clock, const Options& options)
    : out_of_memory_(settings),
      paces_relations_(options.paces_relations),
      clock_(std::move(clock)),
      stopper_(
          options.deadline, [this] { Interrupt(); },
          [this] {
            if (guard_.has_tripped()) throw OutOfMemoryError(out_of_memory_);
          }),
      guard_(options.memory_bytes ? std::optional(ProcessLimitBytes(settings)) : std::nullopt,
             [this] { stopper_.Stop(); }) {
  instance_ = DuckDbInstance::Borrow(
      {.threads = options.threads,
       .keeps_order = options.keeps_order,
       .reads_relations_once = options.reads_relations_once,
       .memory_bytes = options.memory_bytes.value_or(OperatorBytes(settings)),
       .result_buffer_bytes = options.result_buffer_bytes,
       .spill_parent = options.may_spill ? std::optional(SpillParent(settings)) : std::nullopt});
  SetInterruptible(instance_->connection());
}

DuckDb::~DuckDb() {
  // Each of these steps may wait for DuckDB's threads.
  const QueryStopper::Call call(stopper_);
  Interrupt();
  SetInterruptible(nullptr);
  const auto close = [this] {
    chunk_ = nullptr;
    duckdb_destroy_result(&result_);
    statement_.reset();
    if (!has_failed_ && !guard_.has_tripped())
      DuckDbInstance::GiveBack(std::move(instance_), !ended_);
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
  if (paces_relations_) {
    relation.open = [open = std::move(relation.open)](std::size_t split, const auto& columns) {
      return Paced(open(split, columns));
    };
  }
  std::string select =
      RegisterRelation(instance_->ForRegistering(), name + "_rows", std::move(relation), failures_);
  DefineView(name, select);
  return select;
}

void DuckDb::DefineFilter(const DirectRead& read) {
  if (!read.filter_name.empty())
    RegisterPositionFilter(instance_->ForRegistering(), read, failures_);
}

void DuckDb::DefineRowCounter(const std::string& name,
                              std::function<void(std::int64_t rows)> count) {
  RegisterRowCounter(instance_->ForRegistering(), name, std::move(count), failures_);
}

void DuckDb::DefineView(const std::string& name, const std::string& select) {
  views_[name] = select;
}

void DuckDb::Prepare(const std::string& select, Schema schema) {
  // The vectors are read as raw memory, so their types are made certain.
  std::vector<std::string> casts;
  casts.reserve(schema.size());
  for (const Column& column : schema) {
    casts.push_back(fmt::format("#{}::{}", casts.size() + 1, hiveql::DuckDbTypeName(column.type)));
  }
  const std::string sql =
      fmt::format("SELECT {} FROM ({})", Join(casts, ", "), WithDefinitions(select));
  if (sql.find("read_parquet(") == std::string::npos) {
    PrepareStatement(sql);
  } else {
    // DuckDB plans a query of Parquet files again when it starts. As a parameter, the SQL is
    // planned only then.
    PrepareStatement("FROM query($1)");
    if (duckdb_bind_varchar_length(statement_.get(), 1, sql.data(), sql.size()) == DuckDBError)
      Fail(duckdb_prepare_error(statement_.get()));
  }
  schema_ = std::move(schema);
}

std::string DuckDb::WithDefinitions(const std::string& select) {
  std::string sql = WithViews(select, views_);
  for (hiveql::NativeSignature& signature : hiveql::FindNativeCalls(sql)) {
    if (!kernel_names_.insert(signature.name).second) continue;
    RegisterKernel(instance_->ForRegistering(), std::move(signature), clock_, stopper_, failures_);
  }
  return sql;
}

void DuckDb::PrepareStatement(const std::string& sql) {
  const QueryStopper::Call call(stopper_);
  duckdb_prepared_statement statement = nullptr;
  const duckdb_state state = duckdb_prepare(instance_->connection(), sql.c_str(), &statement);
  statement_.reset(statement);
  if (state == DuckDBError) Fail(duckdb_prepare_error(statement));
}

void DuckDb::Start() {
  // What tripped the guard while this was idle has done it no harm.
  if (std::exchange(has_started_, true)) guard_.Reset();
  stopper_.CheckCauses();
  const QueryStopper::Call call(stopper_);
  chunk_ = nullptr;
  duckdb_destroy_result(&result_);
  ended_ = false;
  if (duckdb_execute_prepared_streaming(statement_.get(), &result_) == DuckDBError) {
    Fail(duckdb_result_error(&result_));
  }
}

bool DuckDb::Fetch() {
  stopper_.CheckCauses();
  if (chunk_) return true;
  const QueryStopper::Call call(stopper_);
  OwnedChunk owner(ended_ ? nullptr : duckdb_fetch_chunk(result_));
  if (!owner) {
    ended_ = true;
    // A stream that failed midway ends just as a finished one does.
    if (const char* message = duckdb_result_error(&result_)) Fail(message);
  }
  // Rows that were computed after a refused allocation may be wrong.
  if (guard_.has_tripped()) throw OutOfMemoryError(out_of_memory_);
  if (!owner) return false;
  const std::size_t count = duckdb_data_chunk_get_size(owner.get());
  std::vector<VectorReader> vectors;
  vectors.reserve(schema_.size());
  for (const Column& column : schema_) {
    vectors.emplace_back(column.type, duckdb_data_chunk_get_vector(owner.get(), vectors.size()),
                         count);
  }
  chunk_ = std::make_shared<const Chunk>(Chunk{std::move(owner), count, std::move(vectors)});
  next_row_ = 0;
  return true;
}

std::size_t DuckDb::FirstChunkBytes() {
  const std::lock_guard lock(result_mutex_);
  if (!Fetch() || chunk_->row_count < duckdb_vector_size() / 2) return 0;
  return BytesOfRows(chunk_->vectors, {0, chunk_->row_count});
}

std::pair<std::shared_ptr<const DuckDb::Chunk>, RowRange> DuckDb::TakeRows() {
  constexpr std::size_t kTakenBytesMax = 4 << 20;
  const std::lock_guard lock(result_mutex_);
  if (!Fetch()) return {};
  const RowRange rows = RowsWithin(chunk_->vectors, {next_row_, chunk_->row_count}, kTakenBytesMax);
  next_row_ += rows.size();
  if (next_row_ < chunk_->row_count) return {chunk_, rows};
  return {std::exchange(chunk_, nullptr), rows};
}

Batch DuckDb::Collect(std::int64_t rows_max, std::size_t bytes_max) {
  BatchBuilder builder(schema_);
  std::int64_t rows = 0;
  for (std::size_t bytes = 0; rows < rows_max && bytes < bytes_max;) {
    const auto [chunk, taken] = TakeRows();
    if (!chunk) break;
    bytes = 0;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      AppendVector(chunk->vectors[i], taken, builder.columns()[i]);
      bytes += TextBytesOf(builder.columns()[i]);
    }
    rows += static_cast<std::int64_t>(taken.size());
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
  PrepareStatement("EXPLAIN " + WithDefinitions(select));
  schema_ = {{"kind", {TypeKind::kString}}, {"plan", {TypeKind::kString}}};
  Start();
  const Batch batch = All();
  return std::string(ViewColumns(schema_, *batch)[1].Bytes(0));
}

void DuckDb::Fail(const char* message) {
  has_failed_ = true;
  stopper_.CheckCauses();
  const std::string_view text = message == nullptr ? "it failed and gave no reason" : message;
  try {
    failures_.RethrowIfCauseOf(text);
  } catch (const std::exception& error) {
    // DuckDB's own exception passes through a kernel whose result it has no room for.
    if (!std::string_view(error.what()).starts_with(R"({"exception_type":"Out of Memory")")) throw;
    throw OutOfMemoryError(out_of_memory_);
  }
  const std::string first_line(text.substr(0, text.find('\n')));
  // DuckDB calls it a lack of memory too when it has no room for what it spills.
  if (text.starts_with("Out of Memory") &&
      text.find("failed to offload") != std::string_view::npos) {
    throw Error({.cause = "the query has no room on disk for what passes its memory_limit",
                 .fix = "raise that setting, or free the disk that holds forage's home"});
  }
  if (text.starts_with("Out of Memory")) throw OutOfMemoryError(out_of_memory_);
  throw DuckDbError({.place = "DuckDB", .cause = first_line});
}

}  // namespace forage::engine
