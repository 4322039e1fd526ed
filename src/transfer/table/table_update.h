#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "transfer/merge/change_plan.h"
#include "transfer/merge/partial_rows.h"
#include "transfer/merge/replacement.h"
#include "transfer/merge/table_drift.h"
#include "transfer/table/import_target.h"

namespace forage {

// Of an incremental import: the table's, or its job's.
Path BookmarkFileOf(const Store& store, const ImportRequest& request);

// How one import's rows meet those that its table keeps. Call the methods in their order.
class TableUpdate {
 public:
  // `kept` is the table as it is, unless it is new or loses all its rows. `bookmark` is the one
  // that the read began from. The references must outlive it, and the read RemoveOldRows().
  TableUpdate(const MergeSource& source, Transaction& transaction, const ChangePlan& plan,
              const std::optional<Table>& kept, const ImportTarget& target, Read& read,
              std::optional<Bookmark> bookmark);

  bool MayRemoveRows() const;

  // Turns the read's rows into the table's, and returns those to write now. Safe from any thread.
  Batch Shape(const Batch& batch, std::int64_t first_row) const;
  Batch Admit(Batch shaped, std::int64_t first_row);
  // The number of the source's rows that the table gains.
  std::int64_t rows() const { return rows_; }

  // Also brings the rows that stay into the table's new columns.
  void RemoveOldRows(TableSink& sink, const std::string& progress_label, Report& report);

  // Once the sink is staged. False if nothing about the bookmark changes.
  bool StageBookmark(std::optional<Checkpoint> reached, std::int64_t written_bytes);

  bool has_removed() const { return has_removed_; }
  // Whether it only brought rows up to date. The trash keeps the last such merge of a table.
  bool is_routine_merge() const { return is_routine_merge_; }

 private:
  bool FollowsTablesBookmark() const;
  void MeetOtherWriters();
  Schema ComparedColumns() const;
  void ChooseReplacement();
  bool MayHoldKeys(const std::vector<std::string>& key) const;
  Removal FindRemoval(const TableSink& sink);
  void ChooseTrash(const Removal& removal, std::int64_t replaced_files);
  void ReportRemoval(const Removal& removal, Report& report) const;

  const MergeSource& from_;
  Transaction& transaction_;
  const ChangePlan& plan_;
  const ImportRequest& request_ = plan_.request;
  const SchemaChange& change_;
  const Schema source_;
  IncrementalRead* new_rows_;
  const std::optional<Bookmark> bookmark_;
  const bool keeps_rows_;
  ChangingTable table_;
  const RowShaper shaper_;
  std::unique_ptr<KeyDigests> key_digests_;
  std::unique_ptr<Replacement> replacement_;
  std::optional<HeldRowSkipper> skipper_;
  std::optional<PartialRows> partial_rows_;
  std::atomic<std::int64_t> rows_ = 0;
  std::int64_t kept_bytes_ = 0;  // Of the table's old files, for its bookmark.
  bool has_other_rows_ = false;  // The table may hold rows that its bookmark does not know of.
  bool has_removed_ = false;
  bool is_routine_merge_ = false;
};

}  // namespace forage
