#include "transfer/table/table_update.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/text.h"
#include "transfer/merge/backfill.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/rewrite/rewrite.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {

Path BookmarkFileOf(const Store& store, const ImportRequest& request) {
  const std::string& job = request.increment->job;
  return job.empty() ? BookmarkFile(store, request.target) : JobBookmarkFile(store, job);
}

TableUpdate::TableUpdate(const MergeSource& source, Transaction& transaction,
                         const ChangePlan& plan, const std::optional<Table>& kept,
                         const ImportTarget& target, Read& read, std::optional<Bookmark> bookmark)
    : from_(source),
      transaction_(transaction),
      plan_(plan),
      change_(target.change),
      source_(read.schema()),
      new_rows_(read.AsIncremental()),
      bookmark_(std::move(bookmark)),
      keeps_rows_(kept.has_value()),
      table_{source.warehouse, kept.value_or(target.table), target.table},
      shaper_(source_, target.table, target.shape, source.warehouse.settings()) {
  // The scan widens what is nested, which an exact conversion does not look into.
  for (std::size_t i = 0; i < table_.before.columns.size(); ++i) {
    HiveType& type = table_.before.columns[i].type;
    if (type.IsNested()) type = table_.after.columns[i].type;
  }
  if (MayRemoveRows() || (keeps_rows_ && request_.increment))
    table_.partitions = PartitionsOrWhole(source.warehouse, *kept);
  if (keeps_rows_ && FollowsTablesBookmark()) MeetOtherWriters();
  ChooseReplacement();
  // A known row accounts for its copy in the table, or else a new row equal to it would be skipped.
  if (skipper_)
    new_rows_->OnKnownRows([this](const Batch& batch) { skipper_->Skip(Shape(batch, 1)); });
}

bool TableUpdate::MayRemoveRows() const {
  return keeps_rows_ && (!request_.replace_where.empty() || !request_.key.empty() ||
                         OverwritesOnePartition(request_) || change_.needs_rewrite ||
                         !change_.gained_columns.empty());
}

bool TableUpdate::FollowsTablesBookmark() const {
  return request_.increment && request_.increment->job.empty();
}

void TableUpdate::MeetOtherWriters() {
  Warehouse& warehouse = table_.warehouse;
  kept_bytes_ = InspectTable(warehouse, table_.before).total.bytes;
  if (!bookmark_ || OverwritesOnePartition(request_) || kept_bytes_ == 0) return;
  const bool was_edited = WasEdited(warehouse.store(), request_.target);
  has_other_rows_ = was_edited || bookmark_->table_bytes != kept_bytes_;
  if (!has_other_rows_) return;
  // forage's own statements, and --deletes, may have taken the newest rows on purpose.
  if (!was_edited && bookmark_->table_bytes != kNotCounted && !request_.increment->deletes)
    CheckHoldsNewestRows(table_, *bookmark_);
  // Without the followed column, a new row that equals any old one would be taken for it.
  const bool can_tell_rows =
      FindColumn(source_, request_.increment->column) || bookmark_->is_set_by_hand;
  if (!request_.key.empty() || !can_tell_rows) return;
  skipper_.emplace(table_, ComparedColumns(), request_.increment->column, bookmark_->kind,
                   new_rows_->Floor());
}

// The columns that identify a row when we look for it in the table. Those that were added after the
// bookmark began may differ in old rows.
Schema TableUpdate::ComparedColumns() const {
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

void TableUpdate::ChooseReplacement() {
  if (!request_.replace_where.empty()) {
    replacement_ = ReplaceWhere(table_, request_.replace_where);
    return;
  }
  const std::vector<std::string>& key = request_.key.empty() ? plan_.watched_key : request_.key;
  const bool replaces_rows = keeps_rows_ && !OverwritesOnePartition(request_);
  if (key.empty() || (plan_.is_source_key && !replaces_rows)) return;
  const std::vector<std::size_t> key_columns = KeyPositions(table_, source_, key);
  key_digests_ =
      from_.input.CompareKeys(ColumnsAt(AllColumns(table_.after), key_columns), plan_.shard_column);
  replacement_ = ReplaceByKey(
      table_,
      {.source = from_,
       .key_columns = key_columns,
       .digests = *key_digests_,
       .is_source_key = plan_.is_source_key,
       .deletes = replaces_rows && request_.increment && request_.increment->deletes,
       .force = request_.force,
       .may_hold_keys = [this, key, replaces_rows] { return replaces_rows && MayHoldKeys(key); }});
  std::vector<std::size_t> lacking = AllPositions(table_.before.columns.size());
  std::erase_if(lacking,
                [&](std::size_t i) { return FindColumn(source_, table_.after.columns[i].name); });
  if (replaces_rows && !request_.key.empty() && !lacking.empty())
    partial_rows_.emplace(table_, std::move(lacking));
}

bool TableUpdate::MayHoldKeys(const std::vector<std::string>& key) const {
  // Otherwise every key has a value above the bookmark, and so above all of the table's.
  return !FollowsTablesBookmark() || !HasName(key, request_.increment->column) || has_other_rows_ ||
         new_rows_->HasNewOldRows() || (from_.input.facts().is_sharded && !plan_.is_source_key);
}

Batch TableUpdate::Shape(const Batch& batch, std::int64_t first_row) const {
  Batch shaped = shaper_.Shape(batch, first_row);
  if (!replacement_ && !skipper_) return shaped;
  const Schema columns = AllColumns(table_.after);
  std::vector<std::size_t> partition_columns = AllPositions(columns.size());
  std::erase_if(partition_columns, [&](std::size_t i) { return i < table_.after.columns.size(); });
  return WithNullPartitions(shaped, columns, partition_columns);
}

Batch TableUpdate::Admit(Batch shaped, std::int64_t first_row) {
  if (skipper_) shaped = skipper_->Skip(shaped);
  if (replacement_) replacement_->Admit(shaped, first_row);
  rows_ += shaped->num_rows();
  if (!partial_rows_) return shaped;
  partial_rows_->Add(shaped, first_row);
  return shaped->Slice(0, 0);
}

Removal TableUpdate::FindRemoval(const TableSink& sink) {
  Removal removal = replacement_ ? replacement_->FindRemoval() : Removal();
  const std::string table = table_.after.name.ToString();
  if (!plan_.watched_key.empty() && !removal.files.empty()) {
    throw Error(
        {.place = table,
         .cause = fmt::format("the source has changed {} that the table holds, by the key "
                              "({}), and the table does not say what becomes of old versions",
                              Counted(removal.replaced_rows, "row"), Join(plan_.watched_key, ", ")),
         .fix = "choose once: --merge (or --key) replaces them, and --keep-versions adds the "
                "new rows beside them"});
  }
  if (!request_.replace_where.empty() && rows_ == 0 && !request_.force &&
      !(removal.partitions.empty() && removal.files.empty())) {
    throw Error({.place = table,
                 .cause = "the source has no rows, so --replace-where would only delete",
                 .fix = "add --force if that is meant"});
  }
  if (keeps_rows_ && OverwritesOnePartition(request_))
    removal.partitions = OverwrittenPartitions(table_, request_, sink, rows_);
  return removal;
}

void TableUpdate::RemoveOldRows(TableSink& sink, const std::string& progress_label,
                                Report& report) {
  Rewrite rewrite{
      .removal = FindRemoval(sink),
      .survivors = [&](const HeldFile& file) { return SurvivorsOf(table_, file, *replacement_); },
      .progress_label = progress_label};
  const Removal& removal = rewrite.removal;
  if (partial_rows_) partial_rows_->CompleteAndWrite(*replacement_, removal, *key_digests_, sink);
  // Other constant partitions are snapshots of days on which the source lacked the column.
  if (keeps_rows_ && !change_.gained_columns.empty() && !HasConstantPartition(request_.shape) &&
      HoldsData(table_.warehouse, table_.before)) {
    rewrite.complete = ReadBackfill(table_, request_, from_, source_, change_.gained_columns);
  }
  rewrite.converts_all = change_.needs_rewrite || rewrite.complete;
  const RewriteSummary rewritten = RewriteFiles(table_, rewrite, transaction_, sink);
  has_removed_ = rewritten.files > 0 || !removal.partitions.empty();
  kept_bytes_ -= rewritten.freed_bytes;
  ChooseTrash(removal, rewritten.files);

  if (rewrite.complete) {
    report.notes.push_back(fmt::format("Read {} from the source for the old rows too.",
                                       ToLower(Join(change_.gained_columns, ", "))));
  } else if (rewrite.converts_all && rewritten.files > 0) {
    report.notes.emplace_back(
        "Rewrote the table's files, so that Hive and Spark read them with the new columns.");
  }
  ReportRemoval(removal, report);
  if (!FollowsTablesBookmark()) return;
  for (const std::size_t position : removal.partitions) {
    const Path& folder = table_.partitions[position].location;
    kept_bytes_ -= InspectFolder(table_.warehouse.files(), folder, std::nullopt).bytes;
  }
}

void TableUpdate::ReportRemoval(const Removal& removal, Report& report) const {
  if (!request_.key.empty()) {
    report.fields["key"] = request_.key;
    report.counters.push_back({"replaced", removal.replaced_rows, "Replaced", "row"});
    report.counters.push_back({"deleted", removal.deleted_rows, "Deleted", "row"});
  } else if (removal.replaced_rows > 0) {
    report.remarks.push_back(fmt::format("Replaced {}.", Counted(removal.replaced_rows, "row")));
  }
  if (!OverwritesOnePartition(request_) || removal.partitions.empty()) return;
  std::vector<std::string> names;
  names.reserve(removal.partitions.size());
  for (const std::size_t position : removal.partitions)
    names.push_back(
        PartitionName(table_.after.partition_columns, table_.partitions[position].values));
  report.fields["replaced_partitions"] = names;
  report.remarks.push_back(
      fmt::format("Replaced {}.", names.size() == 1 ? "the partition " + names[0]
                                                    : Counted(std::ssize(names), "partition")));
}

void TableUpdate::ChooseTrash(const Removal& removal, std::int64_t replaced_files) {
  if (replaced_files == 0) return;
  is_routine_merge_ =
      request_.replace_where.empty() && removal.partitions.empty() && removal.deleted_rows == 0;
  transaction_.LabelTrash(is_routine_merge_ ? kMergeLabel : kRewriteLabel);
}

bool TableUpdate::StageBookmark(std::optional<Checkpoint> reached, std::int64_t written_bytes) {
  const Store& store = table_.warehouse.store();
  const std::int64_t bytes = FollowsTablesBookmark() ? kept_bytes_ + written_bytes : kNotCounted;
  const bool is_moved = reached && (reached->has_moved || bookmark_->table_bytes != bytes);
  if (is_moved) {
    reached->header["table_bytes"] = bytes;
    StageCheckpoint(store.files, transaction_, BookmarkFileOf(store, request_), *reached);
  }
  if (!FollowsTablesBookmark()) return is_moved;
  ForgetEdit(store, transaction_, request_.target);
  if (bytes > 0) {
    ForgetEmptied(store, transaction_, request_.target);
  } else {
    NoteIfEmptied(table_.warehouse, transaction_, table_.after);
  }
  return is_moved || WasEdited(store, request_.target);
}

}  // namespace forage
