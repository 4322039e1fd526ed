#include "engine/engine.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "engine/duck_db.h"
#include "engine/input_checks.h"
#include "engine/input_opener.h"
#include "engine/memory/external_sort.h"
#include "engine/partition_pruning.h"
#include "engine/query_input.h"
#include "engine/scripts/query_stages.h"
#include "hiveql/analysis/java_function.h"

namespace forage {
namespace engine {
namespace {

// Below this, one thread is as fast, and it gives the same order of rows on every run.
constexpr std::int64_t kParallelInputMinBytes = 1 << 20;
constexpr std::int64_t kResultBatchRows = 8192;
// Checking this much takes about 4 ms, which is under 5% of even the shortest command.
constexpr std::int64_t kCheckedForDisplayBytes = 32 << 20;
// Printing a byte takes far longer than checking this many.
constexpr std::int64_t kCheckedBytesPerShownByte = 4;
// With less for each thread, DuckDB's joins and sorts fail where they should spill.
constexpr std::int64_t kThreadMinBytes = 40 << 20;
constexpr std::int64_t kFrugalThreadMinBytes = 512 << 20;

bool DrawsRandomValues(const hiveql::TranslatedQuery& query) {
  constexpr std::array kRandomCalls = {"\"hive:rand;", "random()", "uuid()"};
  return !std::ranges::all_of(query.java_calls, &hiveql::JavaCall::is_deterministic) ||
         std::ranges::any_of(kRandomCalls, [&](const char* call) {
           return query.sql.find(call) != std::string::npos;
         });
}

enum class Purpose { kTransfer, kDisplay };

// One query, with its tables' files listed. The input of each of its scripts is another, whose
// `outer` it is.
class QueryRun : public Source, public StageInput {
 public:
  QueryRun(const Settings& settings, FileSystem& files, Catalog& catalog,
           const ScriptContext* scripts, hiveql::TranslatedQuery query, RowOrder order,
           Purpose purpose, std::optional<Deadline> deadline = std::nullopt,
           const QueryRun* outer = nullptr)
      : settings_(settings),
        purpose_(purpose),
        clock_(outer != nullptr ? outer->clock_ : QueryClock(settings)),
        query_(std::move(query)),
        memory_bytes_(
            outer != nullptr
                ? outer->memory_bytes_
                : OperatorBytes(settings, {.has_writer = purpose == Purpose::kTransfer,
                                           .chained_queries = ChainedQueryCount(query_)})) {
    const EarlyEnd early_end = purpose == Purpose::kDisplay ? EarlyEnd::kKill : EarlyEnd::kAwait;
    stages_.Open(query_, scripts, early_end, [&](hiveql::TranslatedQuery input) {
      auto run = std::make_unique<QueryRun>(settings_, files, catalog, scripts, std::move(input),
                                            RowOrder::kKept, purpose, deadline, this);
      input_bytes_ += run->input_bytes_;
      return run;
    });
    KeepOwnScans(query_);
    for (hiveql::QueryScan& scan : query_.scans)
      scan.now_millis = static_cast<std::int64_t>(clock_.now_utc.ToNanos() / 1'000'000);
    inputs_ = OpenInputs(settings_, files, catalog, clock_, deadline, query_);
    for (const QueryInput& input : inputs_)
      input_bytes_ +=
          input.rows().SizeBytes().value_or(kParallelInputMinBytes) * std::ssize(input.uses());
    const bool is_serial =
        std::ranges::any_of(query_.java_calls, &hiveql::JavaCall::needs_one_thread);
    // A thread sleeps while Java has its rows, so a second one keeps the core busy.
    const std::size_t threads = CoreCount() * (query_.java_calls.empty() ? 1 : 2);
    options_.threads = is_serial || input_bytes_ < kParallelInputMinBytes ? 1 : threads;
    LimitThreads(kThreadMinBytes);
    options_.keeps_order = order == RowOrder::kKept || query_.ordered || options_.threads == 1 ||
                           stages_.has_scripts();
    options_.reads_relations_once = !query_.stages.empty() || DrawsRandomValues(query_);
    options_.may_spill = true;
    options_.deadline = deadline;
    options_.memory_bytes = memory_bytes_;
    // Up to 30 chunks could wait otherwise, whatever the size of their values.
    if (memory_bytes_ < 1 << 30) options_.result_buffer_bytes = query_.schema.size() * (128 << 10);
  }

  ~QueryRun() override { stages_.Abort(); }

  void Start() {
    CheckParquetTables(purpose_ == Purpose::kDisplay ? kCheckedForDisplayBytes : INT64_MAX);
    may_group_first_rows_ = FirstRowsSeemToFit();
    try {
      StartWithinMemory(MayReadDirectly());
    } catch (const DuckDbError&) {
      // Ours mends text that is not UTF-8, and says better what is wrong with a file.
      if (std::ranges::none_of(inputs_, &QueryInput::IsReadDirectly)) throw;
      StartWithinMemory(false);
    }
  }

  void Pump(const ScriptStage::Take& take) override {
    // DuckDB belongs to this thread's job, so it must end before that does.
    const OnCancel on_cancel([this] { Abort(); });
    try {
      Start();
      for (Batch batch = NextBatch(); batch && take(batch);) batch = NextBatch();
      Finish();
    } catch (...) {
      Abort();
      duckdb_.reset();
      throw;
    }
  }

  void Abort() override { stages_.Abort(); }

  std::vector<std::string> Explain() override {
    may_group_first_rows_ = FirstRowsSeemToFit();
    Connect(MayReadDirectly());
    std::vector<std::string> lines = stages_.Explain();
    std::ranges::move(DescribeInputs(inputs_), std::back_inserter(lines));
    for (std::string& line : Split(Trim(duckdb_->Plan(chosen_.sql)), '\n'))
      lines.push_back(std::move(line));
    return lines;
  }

  const Schema& schema() const override { return query_.schema; }
  std::size_t SplitCount() const override { return options_.keeps_order ? 1 : options_.threads; }

  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return std::make_unique<Reader>(*this);
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = stages_.Notes();
    for (const QueryInput& input : inputs_) {
      for (std::string& note : input.rows().Notes()) {
        if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
      }
    }
    return notes;
  }

 private:
  // All of them draw on the one result.
  class Reader : public BatchReader {
   public:
    explicit Reader(QueryRun& run) : run_(run) {}
    Batch Next() override { return run_.NextBatch(); }

   private:
    QueryRun& run_;
  };

  // A query that reads directly may have to start again, which would run its scripts twice.
  bool MayReadDirectly() const { return !stages_.has_scripts(); }

  Batch FetchBatch() {
    if (sorted_) return sorted_->Next();
    try {
      return duckdb_ ? duckdb_->Next(kResultBatchRows) : nullptr;
    } catch (const DuckDbError& error) {
      ErrorText text = error.text();
      for (const QueryInput& input : inputs_)
        text.cause = input.WithOwnNames(std::move(text.cause));
      throw DuckDbError(std::move(text));
    }
  }

  // DuckDB goes first, as it holds the readers of the scripts that it has stopped reading.
  void Finish() {
    duckdb_.reset();
    stages_.Finish();
  }

  Batch NextBatch() {
    Batch batch = FetchBatch();
    if (!batch) {
      if (stages_.has_scripts()) Finish();  // Such a query has only one split.
      return nullptr;
    }
    if (purpose_ == Purpose::kDisplay) {
      shown_bytes_ += arrow::util::TotalBufferSize(*batch);
      CheckParquetTables(kCheckedForDisplayBytes + shown_bytes_ * kCheckedBytesPerShownByte);
    } else if (const std::vector<std::string> repairs = Notes(); !repairs.empty()) {
      RefuseRepairedText(*batch, repairs.front());
    }
    return batch;
  }

  void CheckParquetTables(std::int64_t table_bytes_max) {
    for (QueryInput& input : inputs_) input.CheckParquet(table_bytes_max);
  }

  // Whether memory would hold the input even if every row were a first one.
  bool FirstRowsSeemToFit() const {
    constexpr std::int64_t kRowBytes = 128;
    constexpr std::int64_t kValueBytes = 48;
    const auto groups = [](const hiveql::FasterSql& form) { return form.shortcuts.first_rows; };
    if (std::ranges::none_of(query_.faster, groups)) return false;
    Int128 bytes = 0;
    for (const QueryInput& input : inputs_) {
      const std::optional<std::int64_t> size_bytes = input.rows().SizeBytes();
      if (!size_bytes) return false;
      const Int128 rows = input.rows().EstimatedRows().value_or(*size_bytes);
      bytes += (rows * (kRowBytes + kValueBytes * Int128{input.column_count()}) +
                Int128{*size_bytes} * 2) *
               std::ssize(input.uses());
    }
    return bytes <= memory_bytes_;
  }

  hiveql::FasterSql ChooseSql() const {
    const bool may_be_narrow = std::ranges::all_of(inputs_, &QueryInput::MayBeNarrow);
    for (const hiveql::FasterSql& form : query_.faster) {
      if ((may_be_narrow || !form.shortcuts.narrow_timestamps) &&
          (may_group_first_rows_ || !form.shortcuts.first_rows)) {
        return form;
      }
    }
    return {.sql = query_.sql};
  }

  void Connect(bool may_read_directly) {
    duckdb_.emplace(settings_, clock_, options_);
    for (QueryInput& input : inputs_) input.ChooseReader(may_read_directly);
    chosen_ = ChooseSql();
    stages_.DefineIn(*duckdb_);
    for (QueryInput& input : inputs_)
      input.DefineIn(*duckdb_, chosen_.shortcuts.narrow_timestamps, inputs_.size() > 1);
  }

  void StartWith(bool may_read_directly) {
    Connect(may_read_directly && !is_frugal_);
    // A Java function above the sort may keep a state from row to row.
    const bool may_sort = is_frugal_ && query_.ordered && query_.java_calls.empty();
    const auto keyed = may_sort ? WithKeyInsteadOfSort(chosen_.sql) : std::nullopt;
    duckdb_->Prepare(keyed ? *keyed : chosen_.sql,
                     keyed ? WithSortKey(query_.schema) : query_.schema);
    duckdb_->Start();
    if (keyed) {
      sorted_ = SortOnDisk([&] { return duckdb_->Next(kResultBatchRows); }, query_.schema,
                           SpillParent(settings_), memory_bytes_ / 2);
    } else if (MayBecomeFrugal() &&
               std::cmp_greater(duckdb_->FirstChunkBytes(), memory_bytes_ / 8)) {
      throw OutOfMemoryError(settings_);  // Once a row is out, it is too late to start again.
    }
  }

  // Until its first row, a query that runs out of memory starts again in a way that needs less.
  void StartWithinMemory(bool may_read_directly) {
    while (true) {
      try {
        return StartWith(may_read_directly);
      } catch (const OutOfMemoryError&) {
        if (chosen_.shortcuts.first_rows) {
          may_group_first_rows_ = false;  // Joins and compression hid the size of the rows.
        } else if (MayBecomeFrugal()) {
          BecomeFrugal();
        } else {
          throw;
        }
      }
    }
  }

  bool MayBecomeFrugal() const { return !is_frugal_ && !stages_.has_scripts(); }

  // It then takes few rows at a time through forage's readers, and does its last sort on disk.
  void BecomeFrugal() {
    is_frugal_ = true;
    LimitThreads(kFrugalThreadMinBytes);
    options_.paces_relations = true;
    options_.result_buffer_bytes = 16;  // One chunk at a time.
  }

  void LimitThreads(std::int64_t bytes_each) {
    options_.threads = std::clamp<std::size_t>(memory_bytes_ / bytes_each, 1, options_.threads);
  }

  Settings settings_;
  Purpose purpose_;
  QueryClock clock_;
  hiveql::TranslatedQuery query_;
  std::int64_t memory_bytes_;
  bool is_frugal_ = false;
  std::vector<QueryInput> inputs_;
  std::int64_t input_bytes_ = 0;
  QueryStages stages_;
  std::int64_t shown_bytes_ = 0;  // A display has only one split.
  bool may_group_first_rows_ = false;
  hiveql::FasterSql chosen_;
  DuckDb::Options options_;
  std::optional<DuckDb> duckdb_;
  std::unique_ptr<BatchReader> sorted_;  // Set if it gives the rows in place of DuckDB.
};

}  // namespace
}  // namespace engine

Engine::Engine(Settings settings, FileSystem& files, Catalog& catalog)
    : settings_(std::move(settings)), files_(&files), catalog_(&catalog) {}

void Engine::AllowScripts(ScriptContext context) {
  scripts_ = std::make_shared<const ScriptContext>(std::move(context));
}

std::unique_ptr<Source> Engine::Run(const hiveql::TranslatedQuery& query, RowOrder order,
                                    std::optional<Deadline> deadline) const {
  auto run = std::make_unique<engine::QueryRun>(settings_, *files_, *catalog_, scripts_.get(),
                                                query, order, engine::Purpose::kTransfer, deadline);
  run->Start();
  return run;
}

std::unique_ptr<Source> Engine::RunForDisplay(const hiveql::TranslatedQuery& query,
                                              std::optional<Deadline> deadline) const {
  auto run =
      std::make_unique<engine::QueryRun>(settings_, *files_, *catalog_, scripts_.get(), query,
                                         RowOrder::kKept, engine::Purpose::kDisplay, deadline);
  run->Start();
  return run;
}

std::vector<std::string> Engine::Explain(const hiveql::TranslatedQuery& query) const {
  return engine::QueryRun(settings_, *files_, *catalog_, scripts_.get(), query, RowOrder::kKept,
                          engine::Purpose::kDisplay)
      .Explain();
}

std::vector<Partition> Engine::MatchingPartitions(const hiveql::QueryScan& scan) const {
  const TableName& name = scan.table.name;
  if (scan.table.partition_columns.empty()) return {};
  if (scan.partition_predicate.empty()) return catalog_->ListPartitions(name);
  return catalog_->FindPartitions(
      name, engine::PassingPartitions(settings_, engine::QueryClock(settings_), scan,
                                      catalog_->ListPartitionValues(name)));
}

}  // namespace forage
