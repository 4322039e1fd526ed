#include "transfer/import/table_update.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/text.h"
#include "transfer/pump.h"
#include "transfer/sync/backfill.h"
#include "transfer/sync/rewrite.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {

Path BookmarkFileOf(const Store& store, const ImportRequest& request) {
  const std::string& job = request.increment->job;
  return job.empty() ? BookmarkFile(store, request.target) : JobBookmarkFile(store, job);
}

TableUpdate::TableUpdate(Warehouse& warehouse, Transaction& transaction, const ChangePlan& plan,
                         const std::optional<Table>& kept, const ImportTarget& target,
                         const Schema& source, NewRows* new_rows)
    : transaction_(transaction),
      plan_(plan),
      change_(target.change),
      source_(source),
      new_rows_(new_rows),
      keeps_rows_(kept.has_value()),
      table_{warehouse, kept.value_or(target.table), target.table} {
  if (MayRemoveRows() || (keeps_rows_ && new_rows_ != nullptr))
    table_.partitions = PartitionsOrWhole(warehouse, *kept);
  if (keeps_rows_ && FollowsTablesBookmark()) MeetOtherWriters();
  ChooseReplacement();
}

bool TableUpdate::MayRemoveRows() const {
  return keeps_rows_ && (!request_.replace_where.empty() || !request_.key.empty() ||
                         OverwritesOnePartition(request_) || change_.needs_rewrite ||
                         !change_.gained_columns.empty());
}

bool TableUpdate::FollowsTablesBookmark() const {
  return new_rows_ != nullptr && request_.increment->job.empty();
}

void TableUpdate::MeetOtherWriters() {
  Warehouse& warehouse = table_.warehouse;
  kept_bytes_ = InspectTable(warehouse, table_.before).total.bytes;
  const std::optional<Bookmark> bookmark =
      ReadBookmark(warehouse.files(), BookmarkFileOf(warehouse.store(), request_));
  if (!bookmark || OverwritesOnePartition(request_) || kept_bytes_ == 0) return;
  const bool was_edited = WasEdited(warehouse.store(), request_.target);
  has_other_rows_ = was_edited || bookmark->table_bytes != kept_bytes_;
  if (!has_other_rows_) return;
  // forage's own statements, and --deletes, may have taken the newest rows on purpose.
  if (!was_edited && bookmark->table_bytes != kNotCounted && !request_.increment->deletes)
    CheckHoldsNewestRows(table_, *bookmark);
  // Without the followed column, a new row that equals any old one would be taken for it.
  const bool can_tell_rows =
      FindColumn(source_, request_.increment->column) || bookmark->is_set_by_hand;
  if (!request_.key.empty() || !can_tell_rows) return;
  skipper_.emplace(table_, ComparedColumns(*bookmark), request_.increment->column, bookmark->kind,
                   new_rows_->Floor());
}

// The columns that identify a row when we look for it in the table. Those that were added after the
// bookmark began may differ in old rows.
Schema TableUpdate::ComparedColumns(const Bookmark& bookmark) const {
  for (const std::vector<std::string>& names :
       {new_rows_->UniqueColumns(),
        bookmark.is_identity_a_key ? std::vector<std::string>() : bookmark.identity}) {
    Schema named;
    for (const std::string& name : names) {
      if (const auto index = FindColumn(source_, name)) named.push_back(source_[*index]);
    }
    if (names.empty() || named.size() != names.size()) continue;
    const std::string& shard = std::get<mysql::ReadRequest>(request_.source).shard_column;
    for (const std::string& name : {shard, request_.increment->column}) {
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
  replacement_ = ReplaceByKey(
      table_, source_,
      {.key = key,
       .source = ServerRead(request_),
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
         new_rows_->HasNewOldRows() ||
         (std::get<mysql::ReadRequest>(request_.source).address.HasWildcards() &&
          !plan_.is_source_key);
}

std::int64_t TableUpdate::Write(Source& source, const RowShaper& shaper, TableSink& sink,
                                const std::string& progress_label) {
  const Schema columns = AllColumns(table_.after);
  std::vector<std::size_t> partition_columns = AllPositions(columns.size());
  std::erase_if(partition_columns, [&](std::size_t i) { return i < table_.after.columns.size(); });
  const auto shape = [&](const Batch& batch, std::int64_t first_row) {
    const Batch shaped = shaper.Shape(batch, first_row);
    return replacement_ || skipper_ ? WithNullPartitions(shaped, columns, partition_columns)
                                    : shaped;
  };
  // A known row accounts for its copy in the table, or else a new row equal to it would be skipped.
  if (skipper_)
    new_rows_->OnKnownRows([&](const Batch& batch) { skipper_->Skip(shape(batch, 1)); });
  std::atomic<std::int64_t> rows = 0;
  const auto admit = [&](const Batch& batch, std::int64_t first_row) {
    Batch shaped = shape(batch, first_row);
    if (skipper_) shaped = skipper_->Skip(shaped);
    if (replacement_) replacement_->Admit(shaped, first_row);
    rows += shaped->num_rows();
    if (!partial_rows_) return shaped;
    partial_rows_->Add(shaped, first_row);
    return shaped->Slice(0, 0);
  };
  Pump(source, sink, {.transform = admit, .progress_label = progress_label});
  if (new_rows_ != nullptr) new_rows_->Finish();
  return rows;
}

Removal TableUpdate::FindRemoval(const TableSink& sink, std::int64_t new_row_count) {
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
  if (!request_.replace_where.empty() && new_row_count == 0 && !request_.force &&
      !(removal.partitions.empty() && removal.files.empty())) {
    throw Error({.place = table,
                 .cause = "the source has no rows, so --replace-where would only delete",
                 .fix = "add --force if that is meant"});
  }
  if (keeps_rows_ && OverwritesOnePartition(request_))
    removal.partitions = OverwrittenPartitions(table_, request_, sink, new_row_count);
  return removal;
}

ImportSummary TableUpdate::RemoveOldRows(TableSink& sink, std::int64_t new_row_count,
                                         const std::string& progress_label) {
  Rewrite rewrite{.removal = FindRemoval(sink, new_row_count),
                  .replacement = replacement_.get(),
                  .progress_label = progress_label};
  const Removal& removal = rewrite.removal;
  if (partial_rows_)
    partial_rows_->CompleteAndWrite(*replacement_, removal, ServerRead(request_), sink);
  // Other constant partitions are snapshots of days on which the source lacked the column.
  if (keeps_rows_ && !change_.gained_columns.empty() && !HasConstantPartition(request_.shape) &&
      HoldsData(table_.warehouse, table_.before)) {
    rewrite.complete = ReadBackfill(table_, request_, source_, change_.gained_columns);
  }
  rewrite.converts_all = change_.needs_rewrite || rewrite.complete;
  const RewriteSummary rewritten = RewriteFiles(table_, rewrite, transaction_, sink);
  has_removed_ = rewritten.files > 0 || !removal.partitions.empty();
  kept_bytes_ -= rewritten.freed_bytes;
  ChooseTrash(removal, rewritten.files);

  if (rewrite.complete) {
    notes_.push_back(fmt::format("Read {} from the source for the old rows too.",
                                 ToLower(Join(change_.gained_columns, ", "))));
  } else if (rewrite.converts_all && rewritten.files > 0) {
    notes_.emplace_back(
        "Rewrote the table's files, so that Hive and Spark read them with the new columns.");
  }
  ImportSummary summary{.replaced_rows = removal.replaced_rows,
                        .deleted_rows = removal.deleted_rows,
                        .key = request_.key};
  for (const std::size_t position : removal.partitions) {
    const Partition& partition = table_.partitions[position];
    if (FollowsTablesBookmark())
      kept_bytes_ -=
          InspectFolder(table_.warehouse.files(), partition.location, std::nullopt).bytes;
    if (OverwritesOnePartition(request_))
      summary.replaced_partitions.push_back(
          PartitionName(table_.after.partition_columns, partition.values));
  }
  return summary;
}

void TableUpdate::ChooseTrash(const Removal& removal, std::int64_t replaced_files) {
  if (replaced_files == 0) return;
  is_routine_merge_ =
      request_.replace_where.empty() && removal.partitions.empty() && removal.deleted_rows == 0;
  transaction_.LabelTrash(is_routine_merge_ ? kMergeLabel : kRewriteLabel);
}

bool TableUpdate::StageBookmark(std::int64_t written_bytes) {
  const Store& store = table_.warehouse.store();
  const Path file = BookmarkFileOf(store, request_);
  if (!FollowsTablesBookmark()) return new_rows_->StageBookmark(file);
  const std::int64_t bytes = kept_bytes_ + written_bytes;
  const bool is_moved = new_rows_->StageBookmark(file, bytes);
  ForgetEdit(store, transaction_, request_.target);
  if (bytes > 0) {
    ForgetEmptied(store, transaction_, request_.target);
  } else {
    NoteIfEmptied(table_.warehouse, transaction_, table_.after);
  }
  return is_moved || WasEdited(store, request_.target);
}

}  // namespace forage
