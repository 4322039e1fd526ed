#include "transfer/import/import.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "base/tally.h"
#include "base/text.h"
#include "transfer/import/import_target.h"
#include "transfer/import/run_identity.h"
#include "transfer/import/table_update.h"
#include "transfer/sync/increment_plan.h"
#include "warehouse/restore.h"

namespace forage {
namespace {

SourceDefinition DefinitionOf(const mysql::ReadRequest& read,
                              const mysql::DescribedSource& source) {
  const std::string& query = read.selection.query;
  return {.name = query.empty() ? Printable(mysql::ShardName(read.address))
                                : fmt::format("query {:016x}", StableHash(query)),
          .columns = source.schema(),
          .has_chosen_columns = !read.selection.columns.empty(),
          .comment = source.Comment()};
}

// Before the server starts any work, when the types of a query's columns may yet change.
void TryPlan(Warehouse& warehouse, const ImportRequest& request,
             const std::optional<Table>& existing, const SourceDefinition& source) {
  SchemaConsent consent = request.consent;
  const auto* read = std::get_if<mysql::ReadRequest>(&request.source);
  consent.keeps_columns |= read != nullptr && !read->selection.query.empty();
  const ImportTarget trial = PlanImportTarget(warehouse, request, existing, source, consent);
  const RowShaper shaper(source.columns, trial.table, trial.shape, warehouse.settings());
}

std::optional<Table> FindTarget(Warehouse& warehouse, const ImportRequest& request) {
  std::optional<Table> existing = warehouse.catalog().FindTable(request.target);
  if (existing) CheckMayImportInto(warehouse, request, *existing);
  return existing;
}

class ImportRun {
 public:
  ImportRun(Warehouse& warehouse, const ImportRequest& request)
      : warehouse_(warehouse),
        transaction_(warehouse.store(), {TableResource(request.target)},
                     TransactionOptionsFor(request)),
        existing_(FindTarget(warehouse, request)),
        changes_(PlanChanges(request, existing_)) {}

  ImportSummary Run() {
    OpenSource();
    StartSource();
    definition_.columns = source_->schema();
    ImportTarget target =
        PlanImportTarget(warehouse_, request_, existing_, definition_, request_.consent);
    for (const auto& [name, value] : changes_.remembered) target.table.properties[name] = value;
    const RowShaper shaper(source_->schema(), target.table, target.shape, warehouse_.settings());
    TableUpdate update(warehouse_, transaction_, changes_, KeepsRows() ? existing_ : std::nullopt,
                       target, source_->schema(), new_rows_);
    TableSink sink(warehouse_, transaction_, WriteFor(target, update.MayRemoveRows()));

    const std::int64_t rows = update.Write(*source_, shaper, sink, progress_label_);
    ImportSummary summary = update.RemoveOldRows(sink, rows, progress_label_);
    summary.table = target.table;
    summary.zero_dates = source_->ZeroDates();
    const bool has_rows_to_commit =
        !KeepsRows() || rows > 0 || update.has_removed() || target.change.has_new_columns;
    const bool redefines = KeepsRows() && (existing_->columns != target.table.columns ||
                                           existing_->properties != target.table.properties);
    if (has_rows_to_commit) {
      summary.written = Stage(sink);
    } else if (redefines) {
      transaction_.Change(PutTable{target.table});
    }
    const bool moves_bookmark = new_rows_ != nullptr && update.StageBookmark(summary.written.bytes);
    if (new_rows_ != nullptr) summary.bookmark = new_rows_->value();
    if (has_rows_to_commit || redefines || moves_bookmark || !request_.once.empty())
      transaction_.Commit();
    if (update.is_routine_merge()) merge_id_ = transaction_.id();
    TallyRows(summary.written.rows = rows);
    for (const auto& notes :
         {target.change.notes, source_->Notes(), changes_.notes, update.notes(), notes_}) {
      summary.written.notes.insert(summary.written.notes.end(), notes.begin(), notes.end());
    }
    return summary;
  }

  // Of the commit, if its item of the trash takes the place of earlier merges'.
  const std::string& merge_id() const { return merge_id_; }

 private:
  bool KeepsRows() const {
    return existing_ && (!ReplacesAllRows(request_.mode) || OverwritesOnePartition(request_));
  }

  void OpenSource() {
    if (const auto* records = std::get_if<RecordRequest>(&request_.source)) {
      source_ = OpenRecords(warehouse_, *records);
    } else if (const auto* physical = std::get_if<innodb::PhysicalRequest>(&request_.source)) {
      std::unique_ptr<innodb::PhysicalSource> files = innodb::OpenSource(*physical);
      definition_ = {.name = Printable(files->TableName()),
                     .has_chosen_columns = !physical->columns.empty(),
                     .comment = files->Comment()};
      source_ = std::move(files);
    } else {
      const auto& read = std::get<mysql::ReadRequest>(request_.source);
      std::unique_ptr<mysql::DescribedSource> described =
          request_.increment ? OpenNewRows(read) : mysql::OpenSource(read);
      definition_ = DefinitionOf(read, *described);
      source_ = std::move(described);
    }
    if (!request_.adapt) return;
    source_ = request_.adapt(std::move(source_));
    definition_ = {};
  }

  std::unique_ptr<NewRows> OpenNewRows(const mysql::ReadRequest& read) {
    Increment increment = *request_.increment;
    increment.restarts |= increment.job.empty() && (!existing_ || ReplacesAllRows(request_.mode));
    auto rows = NewRows::Open(warehouse_, transaction_, read, increment, !request_.key.empty(),
                              BookmarkFileOf(warehouse_.store(), request_));
    new_rows_ = rows.get();
    return rows;
  }

  // Those of the table that are not computed.
  Schema WantedColumns() const {
    if (!existing_ || request_.mode == ImportMode::kRecreate) return {};
    Schema wanted = existing_->columns;
    const std::vector<PartitionSpec>& given = request_.shape.partition_by;
    for (const Column& column : existing_->partition_columns) {
      const auto spec = std::ranges::find(given, column.name, &PartitionSpec::name);
      if ((spec == given.end() ? RememberedExpression(*existing_, column.name) : spec->expression)
              .empty())
        wanted.push_back(column);
    }
    return wanted;
  }

  void StartSource() {
    definition_.columns = source_->schema();
    if (!definition_.columns.empty()) TryPlan(warehouse_, request_, existing_, definition_);
    std::optional<Progress> waiting;
    if (request_.shows_progress) waiting.emplace(progress_label_, std::nullopt);
    source_->Start(WantedColumns());
  }

  TableWrite WriteFor(const ImportTarget& target, bool may_remove_rows) const {
    const bool replaces_all = existing_ && !KeepsRows();
    return {.table = target.table,
            .replace = replaces_all      ? Replace::kWholeTable
                       : may_remove_rows ? Replace::kListedPartitions
                                         : Replace::kNothing,
            .refuses_null_lookalikes = true,
            .refuses_unlisted_files = true,
            .refuses_to_empty = replaces_all && !request_.force,
            .keeps_bookmark = request_.increment && request_.increment->job.empty(),
            .redefines_partitions = KeepsRows() && target.change.has_new_columns};
  }

  CommitSummary Stage(TableSink& sink) {
    const TableName& name = request_.target;
    if (!warehouse_.catalog().FindDatabase(name.database)) {
      transaction_.Change(PutDatabase{DatabaseFor(warehouse_, name.database)});
      notes_.push_back(fmt::format("Created the database {}.", name.database));
    }
    if (existing_ && request_.mode == ImportMode::kRecreate) transaction_.Change(DropTable{name});
    return sink.Stage();
  }

  Warehouse& warehouse_;
  Transaction transaction_;
  const std::optional<Table> existing_;
  const ChangePlan changes_;
  const ImportRequest& request_ = changes_.request;
  const std::string progress_label_ = request_.shows_progress ? request_.target.table : "";
  std::unique_ptr<OutsideSource> source_;
  NewRows* new_rows_ = nullptr;  // Within source_.
  SourceDefinition definition_;
  std::vector<std::string> notes_;
  std::string merge_id_;
};

}  // namespace

void CheckImportRequest(const ImportRequest& request) {
  const auto refuse = [](std::string cause, std::string fix) {
    return UsageError({"", std::move(cause), std::move(fix)});
  };
  const auto* read = std::get_if<mysql::ReadRequest>(&request.source);
  if (request.mode == ImportMode::kOverwrite && read != nullptr && !read->selection.where.empty() &&
      !request.force && !OverwritesOnePartition(request)) {
    throw refuse("--mode overwrite replaces the whole table, not only the rows that --where picks",
                 "use --replace-where for those rows, or add --force if the whole is meant");
  }
  if (request.increment && read == nullptr)
    throw refuse("--incremental needs a MySQL source", "use --key to replace rows by their key");
  if (!request.replace_where.empty() &&
      (request.increment || !request.key.empty() || ReplacesAllRows(request.mode))) {
    throw refuse("--replace-where does not go with --incremental, --key or --mode overwrite",
                 "keep one of them");
  }
}

void CheckImport(Warehouse& warehouse, const ImportRequest& asked) {
  CheckImportRequest(asked);
  const std::optional<Table> existing = FindTarget(warehouse, asked);
  const ImportRequest request = PlanChanges(asked, existing).request;
  const auto& read = std::get<mysql::ReadRequest>(request.source);
  if (request.increment)
    PlanIncrement(read, *request.increment, !request.key.empty(), std::nullopt);
  const SourceDefinition source = DefinitionOf(read, *mysql::OpenSource(read));
  for (const std::string& name : request.key) SourceColumn(source.columns, name);
  TryPlan(warehouse, request, existing, source);
}

ImportSummary Import(Warehouse& warehouse, const ImportRequest& request) {
  CheckImportRequest(request);
  std::optional<ImportRun> run(std::in_place, warehouse, request);
  ImportSummary summary = run->Run();
  const std::string merge_id = run->merge_id();
  run.reset();  // A restore takes the trash's lock before the table's.
  if (!merge_id.empty()) PurgeEarlierMerges(warehouse.store(), request.target, merge_id);
  return summary;
}

}  // namespace forage
