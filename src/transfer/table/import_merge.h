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

inline bool FollowsTablesBookmark(const ImportRequest& request) {
  return request.increment && request.increment->job.empty();
}

// Of a table that keeps its rows.
bool MayRemoveRows(const ImportRequest& request, const SchemaChange& change);

// How one import's rows meet those that its table keeps. Call the methods in their order.
class ImportMerge {
 public:
  // `bookmark` is the one that the read began from. The references must outlive it, and the read
  // RemoveOldRows().
  ImportMerge(const MergeSource& source, const ChangePlan& plan, const ImportTarget& target,
              TargetTable& table, Read& read, std::optional<Bookmark> bookmark);

  // Turns the read's rows into the table's, and returns those to write now. Safe from any thread.
  Batch Shape(const Batch& batch, std::int64_t first_row) const;
  Batch Admit(Batch shaped, std::int64_t first_row);
  // The number of the source's rows that the table gains.
  std::int64_t rows() const { return rows_; }

  // Also brings the rows that stay into the table's new columns.
  void RemoveOldRows(Transaction& transaction, const std::string& progress_label, Report& report);

  bool has_removed() const { return has_removed_; }
  // Whether it only brought rows up to date. The trash keeps the last such merge of a table.
  bool is_routine_merge() const { return is_routine_merge_; }

 private:
  void MeetOtherWriters();
  Schema ComparedColumns() const;
  void ChooseReplacement();
  bool MayHoldKeys(const std::vector<std::string>& key) const;
  RowRemoval PlanRemoval();
  void ReportRemoval(const RowRemoval& removal, const RemovedRows& removed, Report& report) const;

  const MergeSource& from_;
  const ChangePlan& plan_;
  const ImportRequest& request_ = plan_.request;
  const SchemaChange& change_;
  const Schema source_;
  IncrementalRead* new_rows_;
  const std::optional<Bookmark> bookmark_;
  TargetTable& table_;
  const bool keeps_rows_ = table_.keeps_rows();
  const bool overwrites_partition_ = OverwritesOnePartition(request_);
  const RowShaper shaper_;
  std::unique_ptr<KeyDigests> key_digests_;
  std::unique_ptr<Replacement> replacement_;
  std::optional<HeldRowSkipper> skipper_;
  std::optional<PartialRows> partial_rows_;
  std::atomic<std::int64_t> rows_ = 0;
  Batch first_rows_;             // For the overwritten partition's values.
  bool has_other_rows_ = false;  // The table may hold rows that its bookmark does not know of.
  bool has_removed_ = false;
  bool is_routine_merge_ = false;
};

}  // namespace forage
