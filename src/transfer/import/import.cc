#include "transfer/import/import.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/progress.h"
#include "base/tally.h"
#include "base/text.h"
#include "transfer/import/import_target.h"
#include "transfer/import/run_identity.h"
#include "transfer/pump.h"
#include "transfer/sync/increment_plan.h"
#include "transfer/sync/new_rows.h"
#include "transfer/sync/rewrite.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

// The table's rows that an import from a bookmark set by hand may meet again, in any zone.
std::string MayComeAgain(const Table& table, const std::string& column, const Bookmark& bookmark) {
  if (!FindColumn(AllColumns(table), column)) return "true";
  const std::string name = '`' + ReplaceAll(column, "`", "``") + '`';
  return bookmark.kind == CursorKind::kInteger
             ? fmt::format("coalesce({} >= {}, true)", name, bookmark.value)
             : fmt::format("coalesce(to_date({}) >= date_sub('{}', 1), true)", name,
                           bookmark.value);
}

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

class ImportRun {
 public:
  ImportRun(Warehouse& warehouse, const ImportRequest& request)
      : warehouse_(warehouse),
        request_(request),
        transaction_(warehouse.store(), {TableResource(request.target)},
                     TransactionOptionsFor(request)),
        existing_(warehouse.catalog().FindTable(request.target)) {}

  ImportSummary Run() {
    if (existing_) CheckMayImportInto(warehouse_, request_, *existing_);
    OpenSource();
    StartSource();
    definition_.columns = source_->schema();
    const ImportTarget target =
        PlanImportTarget(warehouse_, request_, existing_, definition_, request_.consent);
    const RowShaper shaper(source_->schema(), target.table, target.shape, warehouse_.settings());
    const ChangingTable table = Changing(target.table);
    const std::unique_ptr<Replacement> replacement = ChooseReplacement(table);
    TableSink sink(warehouse_, transaction_, WriteFor(target, replacement != nullptr));

    const Schema columns = AllColumns(target.table);
    std::vector<std::size_t> partition_columns = AllPositions(columns.size());
    std::erase_if(partition_columns,
                  [&](std::size_t i) { return i < target.table.columns.size(); });
    std::atomic<std::int64_t> rows = 0;
    const auto admit = [&](const Batch& batch, std::int64_t first_row) {
      Batch shaped = shaper.Shape(batch, first_row);
      if (replacement)
        shaped =
            replacement->Admit(WithNullPartitions(shaped, columns, partition_columns), first_row);
      rows += shaped->num_rows();
      return shaped;
    };
    Pump(*source_, sink, {.transform = admit, .progress_label = progress_label_});
    const bool moves_bookmark = new_rows_ != nullptr && new_rows_->StageBookmark(BookmarkPath());
    const Removal removal = FindRemoval(table, replacement.get(), rows, target.change);
    RewritePartitions(table, removal, replacement.get(), sink, progress_label_);

    ImportSummary summary{.table = target.table,
                          .zero_dates = source_->ZeroDates(),
                          .replaced_rows = removal.replaced_rows,
                          .deleted_rows = removal.deleted_rows,
                          .bookmark = new_rows_ != nullptr ? new_rows_->value() : std::nullopt};
    const bool has_rows_to_commit =
        !KeepsRows() || rows > 0 || !removal.partitions.empty() || target.change.has_new_columns;
    const bool redefines = KeepsRows() && (existing_->columns != target.table.columns ||
                                           existing_->properties != target.table.properties);
    if (has_rows_to_commit) {
      summary.written = Stage(table, target.change, sink);
    } else if (redefines) {
      transaction_.Change(PutTable{target.table});
    }
    if (has_rows_to_commit || redefines || moves_bookmark || !request_.once.empty())
      transaction_.Commit();
    TallyRows(summary.written.rows = rows);
    for (const auto& notes : {target.change.notes, source_->Notes(), notes_}) {
      summary.written.notes.insert(summary.written.notes.end(), notes.begin(), notes.end());
    }
    return summary;
  }

 private:
  bool KeepsRows() const { return existing_ && !ReplacesAllRows(request_.mode); }

  Path BookmarkPath() const {
    const std::string& job = request_.increment->job;
    return job.empty() ? BookmarkFile(warehouse_.store(), request_.target)
                       : JobBookmarkFile(warehouse_.store(), job);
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
    increment.restarts |= increment.job.empty() && !KeepsRows();
    auto rows = NewRows::Open(warehouse_, transaction_, read, increment, !request_.key.empty(),
                              BookmarkPath());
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

  ChangingTable Changing(const Table& after) const {
    ChangingTable table{warehouse_, KeepsRows() ? *existing_ : after, after};
    const bool is_plain_append =
        request_.replace_where.empty() && request_.key.empty() && !request_.increment;
    if (!KeepsRows() || (is_plain_append && existing_->columns == after.columns)) return table;
    table.partitions = after.partition_columns.empty()
                           ? std::vector<Partition>{{{},
                                                     existing_->columns,
                                                     existing_->format,
                                                     existing_->location}}
                           : warehouse_.catalog().ListPartitions(after.name);
    return table;
  }

  // By which a row is found among the table's. Those that were added later differ in old rows.
  Schema ComparedColumns(const Bookmark& bookmark) const {
    const Schema& all = source_->schema();
    for (const std::vector<std::string>& names : {new_rows_->UniqueColumns(), bookmark.identity}) {
      Schema named;
      for (const std::string& name : names) {
        if (const auto index = FindColumn(all, name)) named.push_back(all[*index]);
      }
      if (!names.empty() && named.size() == names.size()) return named;
    }
    return all;
  }

  std::unique_ptr<Replacement> ChooseReplacement(const ChangingTable& table) const {
    if (!request_.replace_where.empty()) return ReplaceWhere(table, request_.replace_where);
    if (!request_.key.empty()) {
      KeyedMerge merge{.key = request_.key, .force = request_.force};
      if (request_.increment && request_.increment->deletes) merge.all_rows = new_rows_->request();
      return ReplaceByKey(table, source_->schema(), merge);
    }
    if (!request_.increment || !KeepsRows()) return nullptr;
    const std::optional<Bookmark> bookmark = ReadBookmark(warehouse_.files(), BookmarkPath());
    if (!bookmark || !bookmark->is_set_by_hand) return nullptr;
    return SkipHeldRows(table, ComparedColumns(*bookmark),
                        MayComeAgain(table.after, request_.increment->column, *bookmark));
  }

  TableWrite WriteFor(const ImportTarget& target, bool has_replacement) const {
    const bool replaces_all = existing_ && !KeepsRows();
    const bool replaces_some = KeepsRows() && (has_replacement || target.change.needs_rewrite);
    return {.table = target.table,
            .replace = replaces_all    ? Replace::kWholeTable
                       : replaces_some ? Replace::kListedPartitions
                                       : Replace::kNothing,
            .refuses_null_lookalikes = true,
            .refuses_unlisted_files = true,
            .refuses_to_empty = replaces_all && !request_.force,
            .keeps_bookmark = (request_.increment && request_.increment->job.empty()) ||
                              (KeepsRows() && request_.replace_where.empty())};
  }

  Removal FindRemoval(const ChangingTable& table, Replacement* replacement, std::int64_t rows,
                      const SchemaChange& change) {
    Removal removal = replacement != nullptr ? replacement->FindRemoval() : Removal();
    if (!request_.replace_where.empty() && rows == 0 && !removal.partitions.empty() &&
        !request_.force) {
      throw Error({.place = table.after.name.ToString(),
                   .cause = "the source has no rows, so --replace-where would only delete",
                   .fix = "add --force if that is meant"});
    }
    // Runs that only bring rows up to date would fill the trash with copies of whole partitions.
    if (KeepsRows() && request_.replace_where.empty() && removal.deleted_rows == 0)
      transaction_.SkipTrash();
    if (!change.needs_rewrite || table.partitions.empty()) return removal;
    for (std::size_t i = 0; i < table.partitions.size(); ++i)
      removal.partitions.try_emplace(i, true);
    notes_.emplace_back(
        "Rewrote the table's files, so that Hive and Spark read them with the new columns.");
    return removal;
  }

  CommitSummary Stage(const ChangingTable& table, const SchemaChange& change, TableSink& sink) {
    const TableName& name = request_.target;
    if (!warehouse_.catalog().FindDatabase(name.database)) {
      transaction_.Change(PutDatabase{DatabaseFor(warehouse_, name.database)});
      notes_.push_back(fmt::format("Created the database {}.", name.database));
    }
    if (existing_ && request_.mode == ImportMode::kRecreate) transaction_.Change(DropTable{name});
    if (change.has_new_columns && !table.after.partition_columns.empty()) {
      const SharedSchema columns = table.after.columns;
      for (Partition partition : table.partitions) {
        partition.columns = columns;
        transaction_.Change(PutPartition{name, std::move(partition)});
      }
    }
    return sink.Stage();
  }

  Warehouse& warehouse_;
  const ImportRequest& request_;
  const std::string progress_label_ = request_.shows_progress ? request_.target.table : "";
  Transaction transaction_;
  const std::optional<Table> existing_;
  std::unique_ptr<OutsideSource> source_;
  NewRows* new_rows_ = nullptr;  // Within source_.
  SourceDefinition definition_;
  std::vector<std::string> notes_;
};

}  // namespace

void CheckImportRequest(const ImportRequest& request) {
  const auto refuse = [](std::string cause, std::string fix) {
    return UsageError({"", std::move(cause), std::move(fix)});
  };
  const auto* read = std::get_if<mysql::ReadRequest>(&request.source);
  if (request.mode == ImportMode::kOverwrite && read != nullptr && !read->selection.where.empty() &&
      !request.force) {
    throw refuse("--mode overwrite replaces the whole table, not only the rows that --where picks",
                 "use --replace-where for those rows, or add --force if the whole is meant");
  }
  if (request.increment && read == nullptr)
    throw refuse("--incremental needs a MySQL source", "use --key to replace rows by their key");
  if (request.increment && request.increment->deletes && request.key.empty()) {
    throw refuse("--deletes needs a key to tell which rows are gone", "add --key");
  }
  if (!request.replace_where.empty() &&
      (request.increment || !request.key.empty() || ReplacesAllRows(request.mode))) {
    throw refuse("--replace-where does not go with --incremental, --key or --mode overwrite",
                 "keep one of them");
  }
}

void CheckImport(Warehouse& warehouse, const ImportRequest& request) {
  CheckImportRequest(request);
  const std::optional<Table> existing = warehouse.catalog().FindTable(request.target);
  if (existing) CheckMayImportInto(warehouse, request, *existing);
  const auto& read = std::get<mysql::ReadRequest>(request.source);
  if (request.increment)
    PlanIncrement(read, *request.increment, !request.key.empty(), std::nullopt);
  const SourceDefinition source = DefinitionOf(read, *mysql::OpenSource(read));
  for (const std::string& name : request.key) SourceColumn(source.columns, name);
  TryPlan(warehouse, request, existing, source);
}

ImportSummary Import(Warehouse& warehouse, const ImportRequest& request) {
  CheckImportRequest(request);
  return ImportRun(warehouse, request).Run();
}

}  // namespace forage
