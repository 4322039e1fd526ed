#include "engine/engine.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "engine/direct_parquet.h"
#include "engine/duck_db.h"
#include "engine/input_checks.h"
#include "engine/scripts/query_stages.h"
#include "hiveql/analysis/java_function.h"
#include "types/column_view.h"
#include "types/value_parse.h"
#include "warehouse/direct_read.h"
#include "warehouse/table_store.h"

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

enum class Purpose { kTransfer, kDisplay };

// Which of the partitions pass the scan's predicate.
std::vector<bool> TestPartitions(const Settings& settings, const QueryClock& clock,
                                 const hiveql::QueryScan& scan,
                                 const std::vector<std::vector<std::string>>& partitions) {
  Schema keys = scan.table.partition_columns;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i].name = hiveql::PositionalName(scan.table.columns.size() + i);
  }
  BatchBuilder builder(keys);
  for (const std::vector<std::string>& values : partitions) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto text = PartitionValueText(values[i], keys[i].type);
      if (!text || !AppendParsed(*text, builder.columns()[i])) builder.columns()[i].AppendNull();
    }
  }
  const Batch batch = builder.Finish(std::ssize(partitions));
  const Schema verdict = {{"passes", {TypeKind::kBoolean}}};
  DuckDb duckdb(settings, clock, {});
  duckdb.DefineRelation("keys", RelationOverBatch(keys, &batch));
  duckdb.Prepare(fmt::format("SELECT coalesce({}, false) FROM keys", scan.partition_predicate),
                 verdict);
  duckdb.Start();
  const Batch result = duckdb.All();
  const ColumnView column = ViewColumns(verdict, *result)[0];
  std::vector<bool> passes(partitions.size());
  for (std::size_t i = 0; i < passes.size(); ++i)
    passes[i] = column.Boolean(static_cast<std::int64_t>(i));
  return passes;
}

std::vector<Partition> PrunedPartitions(const Settings& settings, const QueryClock& clock,
                                        Catalog& catalog, const hiveql::QueryScan& scan) {
  const TableName& name = scan.table.name;
  if (scan.table.partition_columns.empty()) return {};
  if (scan.partition_predicate.empty()) return catalog.ListPartitions(name);
  const std::vector<std::vector<std::string>> all = catalog.ListPartitionValues(name);
  const std::vector<bool> passes = TestPartitions(settings, clock, scan, all);
  std::vector<std::vector<std::string>> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (passes[i]) kept.push_back(all[i]);
  }
  return catalog.FindPartitions(name, kept);
}

// One query, with its tables' files listed. The input of each of its scripts is another.
class QueryRun : public Source, public StageInput {
 public:
  QueryRun(const Settings& settings, FileSystem& files, Catalog& catalog,
           const ScriptContext* scripts, hiveql::TranslatedQuery query, RowOrder order,
           std::optional<Deadline> deadline = std::nullopt, const QueryRun* outer = nullptr)
      : settings_(settings),
        files_(files),
        outer_(outer),
        clock_(outer != nullptr ? outer->clock_ : QueryClock(settings)),
        query_(std::move(query)) {
    if (const int count = ChainedQueryCount(query_); outer == nullptr && count > 1)
      settings_.memory_limit_bytes = MemoryLimitBytes(settings) / count;
    stages_.Open(query_, scripts, [&](hiveql::TranslatedQuery input) {
      auto run = std::make_unique<QueryRun>(settings_, files, catalog, scripts, std::move(input),
                                            RowOrder::kKept, deadline, this);
      input_bytes_ += run->input_bytes_;
      return run;
    });
    KeepOwnScans(query_);
    for (hiveql::QueryScan& scan : query_.scans) {
      scan.now_millis = static_cast<std::int64_t>(clock_.now_utc.ToNanos() / 1'000'000);
      inputs_.push_back(OpenInput(catalog, scan));
      input_bytes_ += inputs_.back().scan->SizeBytes().value_or(kParallelInputMinBytes);
    }
    const bool is_serial =
        std::ranges::any_of(query_.java_calls, &hiveql::JavaCall::needs_one_thread);
    options_.threads = is_serial || input_bytes_ < kParallelInputMinBytes ? 1 : CoreCount();
    options_.keeps_order = order == RowOrder::kKept || query_.ordered || options_.threads == 1 ||
                           stages_.has_scripts();
    options_.reads_relations_once = !query_.stages.empty();
    options_.may_spill = true;
    options_.deadline = deadline;
  }

  ~QueryRun() override { stages_.Abort(); }

  void Start(Purpose purpose) {
    purpose_ = purpose;
    CheckParquetTables(purpose == Purpose::kDisplay ? kCheckedForDisplayBytes : INT64_MAX);
    may_group_first_rows_ = FirstRowsSeemToFit();
    try {
      StartWithinMemory(MayReadDirectly());
    } catch (const DuckDbError&) {
      // Ours mends text that is not UTF-8, and says better what is wrong with a file.
      if (std::ranges::none_of(inputs_, &Input::IsReadDirectly)) throw;
      StartWithinMemory(false);
    }
  }

  void Pump(const std::function<void(const Batch&)>& take) override {
    // DuckDB belongs to this thread's job, so it must end before that does.
    const OnCancel on_cancel([this] { Abort(); });
    try {
      Start(outer_->purpose_);
      while (const Batch batch = NextBatch()) take(batch);
    } catch (...) {
      Abort();
      duckdb_.reset();
      throw;
    }
    duckdb_.reset();
  }

  void Abort() override { stages_.Abort(); }

  std::vector<std::string> Explain() override {
    may_group_first_rows_ = FirstRowsSeemToFit();
    Connect(MayReadDirectly());
    std::vector<std::string> lines = stages_.Explain();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Input& input = inputs_[i];
      const hiveql::QueryScan& scan = query_.scans[i];
      lines.push_back(fmt::format("{} reads {}: {}{}", scan.relation, scan.table.name.ToString(),
                                  input.scan->Description(),
                                  input.IsReadDirectly() ? ", with DuckDB's Parquet reader" : ""));
    }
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
    for (const Input& input : inputs_) {
      for (std::string& note : input.scan->Notes()) {
        if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
      }
    }
    return notes;
  }

 private:
  struct Input {
    std::unique_ptr<StoreScan> scan;
    Schema schema;                          // Under the names that the SQL uses.
    std::vector<std::string> column_names;  // The table's own.
    // If DuckDB reads the files itself, one of these two is set.
    std::unique_ptr<PinnedFiles> pins;
    const DirectRead* direct_read = nullptr;
    bool is_checked = false;

    bool IsReadDirectly() const { return pins != nullptr || direct_read != nullptr; }
  };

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
    try {
      return duckdb_->Next(kResultBatchRows);
    } catch (const DuckDbError& error) {
      ErrorText text = error.text();
      for (const Input& input : inputs_) {
        if (input.pins) text.cause = input.pins->WithOwnName(std::move(text.cause));
        if (input.direct_read != nullptr) text.cause = input.direct_read->with_own_name(text.cause);
      }
      throw DuckDbError(std::move(text));
    }
  }

  Batch NextBatch() {
    Batch batch = FetchBatch();
    if (!batch) return nullptr;
    if (purpose_ == Purpose::kDisplay) {
      shown_bytes_ += arrow::util::TotalBufferSize(*batch);
      CheckParquetTables(kCheckedForDisplayBytes + shown_bytes_ * kCheckedBytesPerShownByte);
    } else if (const std::vector<std::string> repairs = Notes(); !repairs.empty()) {
      RefuseRepairedText(*batch, repairs.front());
    }
    return batch;
  }

  void CheckParquetTables(std::int64_t table_bytes_max) {
    for (Input& input : inputs_) {
      if (input.scan->SizeBytes().value_or(0) <= table_bytes_max &&
          !std::exchange(input.is_checked, true)) {
        if (const DirectRead* direct = input.scan->PlanDirectRead()) {
          CheckParquetFiles(direct->files, direct->stored_columns, files_);
        } else {
          CheckParquetFiles(input.scan->PlainFiles(), input.column_names, files_);
        }
      }
    }
  }

  Input OpenInput(Catalog& catalog, const hiveql::QueryScan& scan) const {
    Input input;
    input.scan = StoreOf(scan.table)
                     .OpenScan(settings_, files_, catalog, scan,
                               PrunedPartitions(settings_, clock_, catalog, scan));
    const Schema columns = AllColumns(scan.table);
    for (const std::size_t index : scan.used_columns) {
      input.schema.push_back({hiveql::PositionalName(index), columns[index].type});
      input.column_names.push_back(columns[index].name);
    }
    if (scan.uses_file_name) {
      input.schema.push_back({std::string(hiveql::kFileNameColumn), {TypeKind::kString}});
    }
    if (scan.uses_row_position) {
      input.schema.push_back({std::string(hiveql::kRowPositionColumn), {TypeKind::kBigInt}});
    }
    return input;
  }

  Relation RelationOf(const Input& input) const {
    StoreScan* rows = input.scan.get();
    Relation relation{.schema = input.schema,
                      .split_count = rows->SplitCount(),
                      .open = std::bind_front(&StoreScan::OpenSplit, rows)};
    // Only the order of joins depends on it. A MERGE may join its table with VALUES.
    const bool has_positions = FindColumn(input.schema, hiveql::kRowPositionColumn).has_value();
    if (inputs_.size() > 1 || has_positions) relation.estimated_rows = rows->EstimatedRows();
    return relation;
  }

  // Whether memory would hold the input even if every row were a first one.
  bool FirstRowsSeemToFit() const {
    constexpr std::int64_t kRowBytes = 128;
    constexpr std::int64_t kValueBytes = 48;
    const auto groups = [](const hiveql::FasterSql& form) { return form.shortcuts.first_rows; };
    if (std::ranges::none_of(query_.faster, groups)) return false;
    Int128 bytes = 0;
    for (const Input& input : inputs_) {
      const std::optional<std::int64_t> size_bytes = input.scan->SizeBytes();
      if (!size_bytes) return false;
      const Int128 rows = input.scan->EstimatedRows().value_or(*size_bytes);
      bytes +=
          rows * (kRowBytes + kValueBytes * std::ssize(input.schema)) + Int128{*size_bytes} * 2;
    }
    return bytes <= MemoryLimitBytes(settings_);
  }

  hiveql::FasterSql ChooseSql() const {
    bool may_be_narrow = true;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const hiveql::QueryScan& scan = query_.scans[i];
      for (const std::size_t column : scan.used_columns) {
        may_be_narrow &= inputs_[i].IsReadDirectly() || !hiveql::MayBeNarrow(scan.table, column);
      }
    }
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
    std::vector<std::optional<std::string>> direct_selects(inputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Input& input = inputs_[i];
      input.pins.reset();
      input.direct_read = may_read_directly ? input.scan->PlanDirectRead() : nullptr;
      if (input.direct_read != nullptr) {
        duckdb_->DefineFilter(*input.direct_read);
        direct_selects[i] = input.direct_read->select;
      }
      const std::vector<ScanFile>& files = input.scan->PlainFiles();
      if (may_read_directly && AreLocalParquet(files, files_)) {
        auto pins = std::make_unique<PinnedFiles>(files_, files.size(), SpillParent(settings_));
        direct_selects[i] = DirectParquetSelect(query_.scans[i], files, *pins);
        if (direct_selects[i]) input.pins = std::move(pins);
      }
    }
    stages_.DefineIn(*duckdb_);
    chosen_ = ChooseSql();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const hiveql::QueryScan& scan = query_.scans[i];
      if (const auto& direct = direct_selects[i]) {
        duckdb_->DefineView(scan.relation, chosen_.shortcuts.narrow_timestamps
                                               ? *direct
                                               : WidenedSelect(scan, *direct));
        continue;
      }
      duckdb_->DefineRelation(scan.relation, RelationOf(inputs_[i]));
    }
  }

  void StartWith(bool may_read_directly) {
    Connect(may_read_directly);
    duckdb_->Prepare(chosen_.sql, query_.schema);
    duckdb_->Start();
  }

  // Joins and well compressed files can make the rows larger than they seemed.
  void StartWithinMemory(bool may_read_directly) {
    try {
      StartWith(may_read_directly);
    } catch (const OutOfMemoryError&) {
      if (!chosen_.shortcuts.first_rows) throw;
      may_group_first_rows_ = false;
      StartWith(may_read_directly);
    }
  }

  Settings settings_;
  FileSystem& files_;
  const QueryRun* outer_;  // The query that reads this one through a script.
  QueryClock clock_;
  hiveql::TranslatedQuery query_;
  std::vector<Input> inputs_;
  std::int64_t input_bytes_ = 0;
  QueryStages stages_;
  Purpose purpose_ = Purpose::kTransfer;
  std::int64_t shown_bytes_ = 0;  // A display has only one split.
  bool may_group_first_rows_ = false;
  hiveql::FasterSql chosen_;
  DuckDb::Options options_;
  std::optional<DuckDb> duckdb_;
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
                                                query, order, deadline);
  run->Start(engine::Purpose::kTransfer);
  return run;
}

std::unique_ptr<Source> Engine::RunForDisplay(const hiveql::TranslatedQuery& query,
                                              std::optional<Deadline> deadline) const {
  auto run = std::make_unique<engine::QueryRun>(settings_, *files_, *catalog_, scripts_.get(),
                                                query, RowOrder::kKept, deadline);
  run->Start(engine::Purpose::kDisplay);
  return run;
}

std::vector<std::string> Engine::Explain(const hiveql::TranslatedQuery& query) const {
  return engine::QueryRun(settings_, *files_, *catalog_, scripts_.get(), query, RowOrder::kKept)
      .Explain();
}

std::vector<Partition> Engine::MatchingPartitions(const hiveql::QueryScan& scan) const {
  return engine::PrunedPartitions(settings_, engine::QueryClock(settings_), *catalog_, scan);
}

}  // namespace forage
