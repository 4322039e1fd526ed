#include "transfer/table/import_merge.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/text.h"
#include "transfer/merge/backfill.h"
#include "types/column_lookup.h"
#include "warehouse/restore.h"
#include "warehouse/rewrite/held_rows.h"
#include "warehouse/table_files.h"

namespace forage {

bool MayRemoveRows(const ImportRequest& request, const SchemaChange& change) {
  return !request.replace_where.empty() || !request.key.empty() ||
         OverwritesOnePartition(request) || change.needs_rewrite || !change.gained_columns.empty();
}

ImportMerge::ImportMerge(const MergeSource& source, const ChangePlan& plan,
                         const ImportTarget& target, TargetTable& table, Read& read,
                         std::optional<Bookmark> bookmark)
    : from_(source),
      plan_(plan),
      change_(target.change),
      source_(read.schema()),
      new_rows_(read.AsIncremental()),
      bookmark_(std::move(bookmark)),
      table_(table),
      shaper_(source_, target.table, target.shape, source.warehouse.settings()) {
  if (keeps_rows_ && FollowsTablesBookmark(request_) && bookmark_ && !overwrites_partition_)
    MeetOtherWriters();
  ChooseReplacement();
  // A known row accounts for its copy in the table, or else a new row equal to it would be skipped.
  if (skipper_)
    new_rows_->OnKnownRows([this](const Batch& batch) { skipper_->Skip(Shape(batch, 1)); });
}

void ImportMerge::MeetOtherWriters() {
  const Drift drift = table_.FindDrift(*bookmark_);
  has_other_rows_ = drift.has_other_rows;
  if (!has_other_rows_) return;
  // --deletes may have taken the newest rows on purpose.
  if (drift.may_lack_rows && !request_.increment->deletes) CheckHoldsNewestRows(table_, *bookmark_);
  // Without the followed column, a new row that equals any old one would be taken for it.
  const bool can_tell_rows =
      FindColumn(source_, request_.increment->column) || bookmark_->is_set_by_hand;
  if (!request_.key.empty() || !can_tell_rows) return;
  skipper_.emplace(table_, ComparedColumns(), request_.increment->column, bookmark_->kind,
                   new_rows_->Floor());
}

// The columns that identify a row when we look for it in the table. Those that were added after the
// bookmark began may differ in old rows.
Schema ImportMerge::ComparedColumns() const {
  for (const std::vector<std::string>& names :
       {new_rows_->UniqueColumns(),
        bookmark_->is_identity_a_key ? std::vector<std::string>() : bookmark_->identity}) {
    Schema named;
    for (const std::string& name : names) {
      if (const auto index = FindColumn(source_, name)) named.push_back(source_[*index]);
    }
    if (names.empty() || named.size() != names.size()) continue;
    for (const std::string& name : {plan_.shard_column, request_.increment->column}) {
      if (const auto index = FindColumn(source_, name)) named.push_back(source_[*index]);
    }
    return named;
  }
  return source_;
}

void ImportMerge::ChooseReplacement() {
  if (!request_.replace_where.empty()) {
    replacement_ = ReplaceWhere(table_, request_.replace_where);
    return;
  }
  const std::vector<std::string>& key = request_.key.empty() ? plan_.watched_key : request_.key;
  const bool replaces_rows = keeps_rows_ && !overwrites_partition_;
  if (key.empty() || (plan_.is_source_key && !replaces_rows)) return;
  const std::vector<std::size_t> key_columns = KeyPositions(table_, source_, key);
  key_digests_ = from_.input.CompareKeys(ColumnsAt(AllColumns(table_.after()), key_columns),
                                         plan_.shard_column);
  replacement_ = ReplaceByKey(
      table_,
      {.source = from_,
       .key_columns = key_columns,
       .digests = *key_digests_,
       .is_source_key = plan_.is_source_key,
       .deletes = replaces_rows && request_.increment && request_.increment->deletes,
       .force = request_.force,
       .may_hold_keys = [this, key, replaces_rows] { return replaces_rows && MayHoldKeys(key); }});
  std::vector<std::size_t> lacking = AllPositions(table_.before().columns.size());
  const ColumnLookup in_source(source_);
  std::erase_if(lacking,
                [&](std::size_t i) { return in_source.Find(table_.after().columns[i].name); });
  if (replaces_rows && !request_.key.empty() && !lacking.empty())
    partial_rows_.emplace(table_, std::move(lacking));
}

bool ImportMerge::MayHoldKeys(const std::vector<std::string>& key) const {
  // Otherwise every key has a value above the bookmark, and so above all of the table's.
  return !FollowsTablesBookmark(request_) || !HasName(key, request_.increment->column) ||
         has_other_rows_ || new_rows_->HasNewOldRows() ||
         (from_.input.facts().is_sharded && !plan_.is_source_key);
}

Batch ImportMerge::Shape(const Batch& batch, std::int64_t first_row) const {
  Batch shaped = shaper_.Shape(batch, first_row);
  if (!replacement_ && !skipper_) return shaped;
  const Schema columns = AllColumns(table_.after());
  std::vector<std::size_t> partition_columns = AllPositions(columns.size());
  std::erase_if(partition_columns,
                [&](std::size_t i) { return i < table_.after().columns.size(); });
  return WithNullPartitions(shaped, columns, partition_columns);
}

Batch ImportMerge::Admit(Batch shaped, std::int64_t first_row) {
  if (skipper_) shaped = skipper_->Skip(shaped);
  if (replacement_) replacement_->Admit(shaped, first_row);
  const std::int64_t count = shaped->num_rows();
  if (rows_.fetch_add(count) == 0 && count > 0 && overwrites_partition_) first_rows_ = shaped;
  if (!partial_rows_) return shaped;
  partial_rows_->Add(shaped, first_row);
  return shaped->Slice(0, 0);
}

RowRemoval ImportMerge::PlanRemoval() {
  RowRemoval removal{.replacement = replacement_.get()};
  if (replacement_) removal.lost = replacement_->FindLostRows();
  const LostRows& lost = removal.lost;
  const std::string table = table_.after().name.ToString();
  if (!plan_.watched_key.empty() && !lost.files.empty()) {
    throw Error(
        {.place = table,
         .cause = fmt::format("the source has changed {} that the table holds, by the key "
                              "({}), and the table does not say what becomes of old versions",
                              Counted(lost.replaced_rows, "row"), Join(plan_.watched_key, ", ")),
         .fix = "choose once: --merge (or --key) replaces them, and --keep-versions adds the "
                "new rows beside them"});
  }
  if (!request_.replace_where.empty() && rows_ == 0 && !request_.force && !lost.files.empty()) {
    throw Error({.place = table,
                 .cause = "the source has no rows, so --replace-where would only delete",
                 .fix = "add --force if that is meant"});
  }
  if (keeps_rows_ && overwrites_partition_) {
    removal.overwritten =
        OverwrittenValues(table_.after(), request_, first_rows_, table_.warehouse().settings());
  }
  return removal;
}

void ImportMerge::RemoveOldRows(Transaction& transaction, const std::string& progress_label,
                                Report& report) {
  RowRemoval removal = PlanRemoval();
  removal.progress_label = progress_label;
  if (partial_rows_)
    partial_rows_->CompleteAndWrite(*replacement_, removal.lost, *key_digests_, table_);
  // Other constant partitions are snapshots of days on which the source lacked the column.
  if (keeps_rows_ && !change_.gained_columns.empty() && !HasConstantPartition(request_.shape) &&
      HoldsData(table_.warehouse(), table_.before())) {
    removal.complete = ReadBackfill(table_, request_, from_, source_, change_.gained_columns);
  }
  removal.converts_all = change_.needs_rewrite || removal.complete;
  const RemovedRows removed = table_.RemoveRows(removal);
  if (removal.overwritten && !removed.partitions.empty() && rows_ == 0 && !request_.force)
    throw EmptyOverwrite(request_.target, "partition");
  has_removed_ = removed.files > 0 || !removed.partitions.empty();
  if (removed.files > 0) {
    is_routine_merge_ = request_.replace_where.empty() && removed.partitions.empty() &&
                        removal.lost.deleted_rows == 0;
    transaction.LabelTrash(is_routine_merge_ ? kMergeLabel : kRewriteLabel);
  }
  ReportRemoval(removal, removed, report);
}

void ImportMerge::ReportRemoval(const RowRemoval& removal, const RemovedRows& removed,
                                Report& report) const {
  if (removal.complete) {
    report.notes.push_back(fmt::format("Read {} from the source for the old rows too.",
                                       ToLower(Join(change_.gained_columns, ", "))));
  } else if (removal.converts_all && removed.files > 0) {
    report.notes.emplace_back(
        "Rewrote the table's files, so that Hive and Spark read them with the new columns.");
  }
  const LostRows& lost = removal.lost;
  if (!request_.key.empty()) {
    report.fields["key"] = request_.key;
    report.counters.push_back({"replaced", lost.replaced_rows, "Replaced", "row"});
    report.counters.push_back({"deleted", lost.deleted_rows, "Deleted", "row"});
  } else if (lost.replaced_rows > 0) {
    report.remarks.push_back(fmt::format("Replaced {}.", Counted(lost.replaced_rows, "row")));
  }
  const std::vector<std::string>& names = removed.partitions;
  if (!removal.overwritten || names.empty()) return;
  report.fields["replaced_partitions"] = names;
  report.remarks.push_back(
      fmt::format("Replaced {}.", names.size() == 1 ? "the partition " + names[0]
                                                    : Counted(std::ssize(names), "partition")));
}

}  // namespace forage
