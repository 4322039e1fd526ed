#include "transfer/table/import_write.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "formats/format_table.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_layout.h"
#include "transfer/table/import_merge.h"
#include "transfer/table/rejects_table.h"
#include "transfer/table/run_identity.h"
#include "transfer/table/table_checkpoints.h"
#include "warehouse/restore.h"
#include "warehouse/table_files.h"
#include "warehouse/table_upkeep.h"

namespace forage {
namespace {

// A table with this flag gains and widens columns as a stream's records need. One that the import
// of a stream makes has it.
constexpr const char* kGrowsProperty = "forage.kafka.grows";

// Before the source starts any work, when the types of a query's columns may yet change.
void TryPlan(Warehouse& warehouse, const InputFacts& input, const ImportRequest& request,
             const std::optional<Table>& existing, const SourceDefinition& source) {
  SchemaConsent consent = request.consent;
  consent.keeps_columns |= input.is_query;
  const ImportTarget trial = PlanImportTarget(warehouse, request, existing, source, consent);
  const RowShaper shaper(source.columns, trial.table, trial.shape, warehouse.settings());
}

std::optional<Table> FindTarget(Warehouse& warehouse, const ImportRequest& request) {
  std::optional<Table> existing = warehouse.catalog().FindTable(request.target);
  if (existing) CheckMayImportInto(warehouse, request, *existing);
  return existing;
}

// Without its checkpoint.
ReadPlan PlanRead(const ChangePlan& changes, const std::optional<Table>& existing) {
  const ImportRequest& request = changes.request;
  ReadPlan plan;
  plan.increment = request.increment;
  plan.takes_changes = !request.key.empty();
  plan.keeps_rejects = request.rejects.has_value();
  plan.shard_column = changes.shard_column;
  plan.wants_native_table = true;
  TargetFacts& target = plan.target;
  target.name = request.target.ToString();
  target.exists = existing.has_value();
  target.is_reloaded = ReplacesAllRows(request.mode);
  for (const PartitionSpec& spec : request.shape.partition_by) {
    if (!spec.expression.empty()) target.computed_columns.push_back(spec.name);
  }
  if (existing) {
    target.may_grow = HasFlag(*existing, kGrowsProperty);
    for (const Column& column : AllColumns(*existing)) {
      if (DecidesPartition(*existing, column.name)) target.partition_columns.push_back(column.name);
    }
  }
  return plan;
}

Transaction::Options OptionsOfImport(const Input& input, const ImportRequest& request) {
  Transaction::Options options = TransactionOptionsFor(input.facts(), request);
  if (!options.token.empty()) options.batch = input.Fingerprint();
  return options;
}

std::vector<Resource> ResourcesOfImport(const ImportRequest& request) {
  std::vector<Resource> resources = {TableResource(request.target)};
  resources.insert(resources.end(), request.more_resources.begin(), request.more_resources.end());
  if (request.rejects) resources.push_back(TableResource(*request.rejects));
  return resources;
}

class ImportWrite : public Write {
 public:
  ImportWrite(Warehouse& warehouse, Input& input, const ImportRequest& request,
              WrittenFiles& written)
      : warehouse_(warehouse),
        input_(input.facts()),
        written_(written = {}),
        transaction_(std::in_place, store_, ResourcesOfImport(request),
                     OptionsOfImport(input, request)),
        existing_(FindTarget(warehouse, request)),
        changes_(PlanChanges(input, request, existing_)),
        source_{warehouse, input, changes_.shard_column} {}

  ReadPlan Plan() override {
    ReadPlan plan = PlanRead(changes_, existing_);
    if (const std::optional<Increment>& increment = request_.increment) {
      const bool restarts = increment->restarts ||
                            (increment->job.empty() && (!existing_ || plan.target.is_reloaded));
      if (!restarts) {
        plan.checkpoint =
            increment->job.empty()
                ? ReadTableCheckpoint(warehouse_, name_, existing_, CheckpointKind::kBookmark)
                : ReadCheckpoint(store_.files, JobBookmarkFile(store_, increment->job));
      }
      bookmark_ = BookmarkIn(plan.checkpoint);
    } else if (IsReadRecord(input_.checkpoint) && !plan.target.is_reloaded) {
      plan.checkpoint = ReadTableCheckpoint(warehouse_, name_, existing_, input_.checkpoint);
      plan.target.holds_rows = existing_ && HoldsAnyRow(warehouse_, *existing_);
      plan.target.has_lost_rows =
          existing_ && existing_->properties.contains(TableIdProperty(input_.checkpoint)) &&
          !plan.target.holds_rows && !WasEmptiedByForage(warehouse_, *existing_);
    }
    return plan;
  }

  // The table's columns that the source must supply: all but the computed partition columns.
  Schema WantedColumns(const Read& read) override {
    if (!read.schema().empty()) TryPlan(warehouse_, input_, request_, existing_, read.Describe());
    if (!existing_ || request_.mode == ImportMode::kRecreate) return {};
    Schema wanted = AllColumns(*existing_);
    std::erase_if(wanted, [&](const Column& column) {
      return !ExpressionOf(*existing_, request_.shape.partition_by, column.name).empty();
    });
    return wanted;
  }

  void Start(Read& read) override {
    DiscardRows();
    if (!read.schema().empty()) {
      const SourceDefinition source = read.Describe();
      checks_rows_ = read.NamesRows();
      target_ = PlanTarget(source);
      table_ = OpenTargetTable(warehouse_, *transaction_, PlanTable(source));
      merge_.emplace(source_, changes_, *target_, *table_, read, bookmark_);
    }
    if (request_.rejects) {
      read.SendRejectsTo(
          rejects_.emplace(warehouse_, *transaction_, *request_.rejects, input_.reject_columns));
    }
  }

  Batch Shape(const Batch& batch, std::int64_t first_row) override {
    Batch shaped = merge_->Shape(batch, first_row);
    if (checks_rows_) table_->CheckStorable(*shaped);
    if (input_.IsStream() && !target_->table.partition_columns.empty())
      rows_without_partition_ += shaped->column_data().back()->GetNullCount();
    return merge_->Admit(std::move(shaped), first_row);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return table_->NewWriter(); }
  std::string ProgressLabel() const override { return name_.table; }

  void Prepare(const std::optional<Checkpoint>& checkpoint, Report& report) override {
    const CommitSummary written = target_ ? StageRows(report) : CommitSummary();
    const std::optional<Table> table = target_ ? target_->table : existing_;
    if (request_.increment) must_commit_ |= StageBookmark(checkpoint);
    if (IsReadRecord(input_.checkpoint) && checkpoint)
      StageWhatWasRead(*checkpoint, table, report.rows);
    ReportRows(table, written, report);
    if (request_.rejects || input_.IsStream()) StageRejects(target_ || checkpoint, report);
    if (table && must_commit_) NoteWritten(*table);
    if (!request_.stage_more || !table) return;
    request_.stage_more(*transaction_, *table);
    must_commit_ = true;
  }

  void Commit(Report& /*report*/) override {
    if (must_commit_ || !request_.once.empty()) transaction_->Commit();
    const bool purges_merges = merge_ && merge_->is_routine_merge() && !input_.IsStream();
    const std::string id = transaction_->id();
    DiscardRows();
    transaction_.reset();  // A restore takes the trash's lock before the table's.
    if (purges_merges) PurgeEarlierMerges(store_, name_, id);
    if (!request_.tidies) return;
    for (const TableName& table : self_tidying_) TidyIfDue(warehouse_, table);
  }

 private:
  bool KeepsRows() const {
    return existing_ && (!ReplacesAllRows(request_.mode) || OverwritesOnePartition(request_));
  }

  void DiscardRows() {
    rejects_.reset();
    merge_.reset();
    table_.reset();
    target_.reset();
    rows_without_partition_ = 0;
  }

  ImportTarget PlanTarget(const SourceDefinition& source) const {
    ImportTarget target =
        PlanImportTarget(warehouse_, request_, existing_, source, request_.consent);
    Table& table = target.table;
    for (const auto& [name, value] : changes_.remembered) table.properties[name] = value;
    if (IsReadRecord(input_.checkpoint))
      table.properties.emplace(TableIdProperty(input_.checkpoint), transaction_->id());
    if (!input_.IsStream()) return target;

    if (!existing_) {
      table.properties[kGrowsProperty] = "true";
      // It could not be turned on once the table holds rows.
      if (IsNativeTable(table) && SpecOf(table.format.Kind()).is_delimited)
        TurnOnEscaping(table.format.serde_properties);
    } else if (HasFlag(table, kGrowsProperty)) {
      target.change = GrowTable(table, source.grown_columns);
    }
    return target;
  }

  TargetPlan PlanTable(const SourceDefinition& source) const {
    const SchemaChange& change = target_->change;
    const bool replaces_all = existing_ && !KeepsRows();
    const bool removes_rows = KeepsRows() && MayRemoveRows(request_, change);
    return {.existing = existing_,
            .keeps_rows = KeepsRows(),
            .write = {.table = target_->table,
                      .replace = replaces_all   ? Replace::kWholeTable
                                 : removes_rows ? Replace::kListedPartitions
                                                : Replace::kNothing,
                      .refuses_null_lookalikes = true,
                      .refuses_unlisted_files = true,
                      .refuses_to_empty = replaces_all && !request_.force,
                      .keeps_bookmark = request_.increment
                                            ? request_.increment->job.empty()
                                            : input_.IsStream() && !ReplacesAllRows(request_.mode),
                      .redefines_partitions = KeepsRows() && change.has_new_columns},
            .overwrites = ReplacesAllRows(request_.mode),
            .is_recreated = existing_ && request_.mode == ImportMode::kRecreate,
            .checks_rows = checks_rows_,
            .renames = change.renames,
            .converts_rows = change.needs_rewrite,
            .identifier =
                MayRepeatKeys() ? std::vector<std::string>() : IdentifierOf(source, request_.key),
            .unkeyed_columns = change.unkeyed_columns,
            .must_be_empty = existing_ && request_.mode == ImportMode::kCreate,
            .follows_bookmark = FollowsTablesBookmark(request_)};
  }

  // Whether the table is to hold several rows with one key of the source.
  bool MayRepeatKeys() const {
    return HasConstantPartition(request_.shape) ||
           (request_.key.empty() && (request_.increment || request_.mode == ImportMode::kAppend));
  }

  bool StageBookmark(const std::optional<Checkpoint>& reached) {
    const std::string& job = request_.increment->job;
    if (job.empty()) return table_->StageBookmark(bookmark_, reached);
    if (!reached || !reached->has_moved) return false;
    StageCheckpoint(store_.files, *transaction_, JobBookmarkFile(store_, job), *reached);
    return true;
  }

  void NoteWritten(const Table& table) {
    if (StoreOf(table).upkeep() != nullptr) self_tidying_.push_back(table.name);
  }

  void StageDatabase(const std::string& database, Report& report) {
    if (!staged_databases_.insert(database).second || warehouse_.catalog().FindDatabase(database))
      return;
    transaction_->Change(PutDatabase{DatabaseFor(warehouse_, database)});
    report.notes.push_back(fmt::format("Created the database {}.", database));
  }

  CommitSummary StageRows(Report& report) {
    const Table& table = target_->table;
    report.rows = merge_->rows();
    report.AddNotes(target_->change.notes);
    report.AddNotes(changes_.notes);
    merge_->RemoveOldRows(*transaction_, request_.shows_progress ? name_.table : "", report);
    if (rows_without_partition_ > 0) {
      report.notes.push_back(
          fmt::format("{} is NULL in {}, in the partition {}.", table.partition_columns.back().name,
                      Counted(rows_without_partition_, "row"), kDefaultPartitionValue));
    }

    if (KeepsRows() && report.rows == 0 && !merge_->has_removed() &&
        !target_->change.has_new_columns) {
      must_commit_ =
          existing_->columns != table.columns || existing_->properties != table.properties;
      if (must_commit_) table_->StageDefinition();
      return {};
    }
    must_commit_ = true;
    StageDatabase(name_.database, report);
    CommitSummary written = table_->Stage();
    written_.has_rows = report.rows > 0 && IsNativeTable(table);
    if (input_.IsStream()) written_.partitions = table_->WrittenPartitions();
    return written;
  }

  void StageWhatWasRead(const Checkpoint& reached, const std::optional<Table>& table,
                        std::int64_t rows) {
    must_commit_ = true;
    StageReadRecord(warehouse_, *transaction_, name_, input_.checkpoint, reached, table, rows > 0);
    const bool has_removed = !input_.IsStream() && merge_ && merge_->has_removed();
    if (!ReplacesAllRows(request_.mode) && !has_removed) transaction_->SkipTrash();
  }

  void StageRejects(bool has_read, Report& report) {
    Counter rejected{"rejected", 0, "Kept", input_.reject_noun};
    if (rejects_) rejected.after = " in " + request_.rejects->ToString();
    if (rejects_ && has_read) {
      StageDatabase(request_.rejects->database, report);
      rejected.value = rejects_->Stage();
      must_commit_ |= rejected.value > 0;
      written_.has_rejects = rejected.value > 0 && IsNativeTable(rejects_->table());
      if (rejected.value > 0) NoteWritten(rejects_->table());
    }
    report.counters.push_back(rejected);
  }

  void ReportRows(const std::optional<Table>& table, const CommitSummary& written,
                  Report& report) const {
    report.AddNotes(written.notes);
    report.fields["table"] = report.target = name_.ToString();
    report.fields["mode"] = request_.mode == ImportMode::kAppend      ? "append"
                            : request_.mode == ImportMode::kOverwrite ? "overwrite"
                                                                      : "create";
    report.fields["zero_dates"] = 0;
    report.counters.insert(
        report.counters.begin(),
        {{"partitions", written.partitions}, {"files", written.files}, {"bytes", written.bytes}});
    if (!table) return;
    const std::string format = FormatLabel(*table);
    report.fields.update({{"format", format}, {"location", table->location.ToString()}});
    report.details = fmt::format(": {}{}, {} of {}",
                                 table->partition_columns.empty() && table->partitioning.empty()
                                     ? ""
                                     : Counted(written.partitions, "partition") + ", ",
                                 Counted(written.files, "file"), HumanBytes(written.bytes), format);
  }

  Warehouse& warehouse_;
  const Store& store_ = warehouse_.store();
  const InputFacts& input_;
  WrittenFiles& written_;
  std::optional<Transaction> transaction_;
  const std::optional<Table> existing_;
  const ChangePlan changes_;
  const ImportRequest& request_ = changes_.request;
  const TableName& name_ = request_.target;
  const MergeSource source_;
  std::optional<Bookmark> bookmark_;

  // These are empty while the read has no columns.
  std::optional<ImportTarget> target_;
  std::unique_ptr<TargetTable> table_;
  std::optional<ImportMerge> merge_;

  std::optional<RejectsTable> rejects_;
  bool checks_rows_ = false;
  std::atomic<std::int64_t> rows_without_partition_ = 0;
  std::set<std::string> staged_databases_;
  std::vector<TableName> self_tidying_;
  bool must_commit_ = false;
};

}  // namespace

void RehearseImport(Warehouse& warehouse, Input& input, const ImportRequest& request) {
  CheckObjectName(request.target.table);
  const std::optional<Table> existing = FindTarget(warehouse, request);
  const ChangePlan changes = PlanChanges(input, request, existing);
  const SourceDefinition source = input.Open(warehouse, PlanRead(changes, existing))->Describe();
  for (const std::string& name : changes.request.key) SourceColumn(source.columns, name);
  TryPlan(warehouse, input.facts(), changes.request, existing, source);
}

std::unique_ptr<Write> BeginImport(Warehouse& warehouse, Input& input, const ImportRequest& request,
                                   WrittenFiles& written) {
  return std::make_unique<ImportWrite>(warehouse, input, request, written);
}

}  // namespace forage
