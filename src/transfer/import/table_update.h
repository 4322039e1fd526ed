#pragma once

#include <optional>

#include "transfer/import/import_target.h"
#include "transfer/sync/change_plan.h"
#include "transfer/sync/new_rows.h"
#include "transfer/sync/partial_rows.h"
#include "transfer/sync/replacement.h"
#include "transfer/sync/table_drift.h"

namespace forage {

// Of an incremental import: the table's, or its job's.
Path BookmarkFileOf(const Store& store, const ImportRequest& request);

// How one import's rows meet those that its table keeps. Call the methods in their order.
class TableUpdate {
 public:
  // `kept` is the table as it is, unless it is new or loses all its rows. `new_rows` is null unless
  // the import is incremental. The arguments must outlive it.
  TableUpdate(Warehouse& warehouse, Transaction& transaction, const ChangePlan& plan,
              const std::optional<Table>& kept, const ImportTarget& target, const Schema& source,
              NewRows* new_rows);

  bool MayRemoveRows() const;
  // Returns the number of the source's rows that the table gains.
  std::int64_t Write(Source& source, const RowShaper& shaper, TableSink& sink,
                     const std::string& progress_label);
  // Also brings the rows that stay into the table's new columns. The summary says what was removed.
  ImportSummary RemoveOldRows(TableSink& sink, std::int64_t new_row_count,
                              const std::string& progress_label);
  // Once the sink is staged. False if nothing about the bookmark changes.
  bool StageBookmark(std::int64_t written_bytes);

  bool has_removed() const { return has_removed_; }
  // Whether it only brought rows up to date. The trash keeps the last such merge of a table.
  bool is_routine_merge() const { return is_routine_merge_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  bool FollowsTablesBookmark() const;
  void MeetOtherWriters();
  Schema ComparedColumns(const Bookmark& bookmark) const;
  void ChooseReplacement();
  bool MayHoldKeys(const std::vector<std::string>& key) const;
  Removal FindRemoval(const TableSink& sink, std::int64_t new_row_count);
  void ChooseTrash(const Removal& removal, std::int64_t replaced_files);

  Transaction& transaction_;
  const ChangePlan& plan_;
  const ImportRequest& request_ = plan_.request;
  const SchemaChange& change_;
  const Schema source_;
  NewRows* new_rows_;
  const bool keeps_rows_;
  ChangingTable table_;
  std::unique_ptr<Replacement> replacement_;
  std::optional<HeldRowSkipper> skipper_;
  std::optional<PartialRows> partial_rows_;
  std::int64_t kept_bytes_ = 0;  // Of the table's old files, for its bookmark.
  bool has_other_rows_ = false;  // The table may hold rows that its bookmark does not know of.
  bool has_removed_ = false;
  bool is_routine_merge_ = false;
  std::vector<std::string> notes_;
};

}  // namespace forage
