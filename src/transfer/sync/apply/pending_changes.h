#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "transfer/sync/apply/table_changes.h"
#include "types/row_set.h"

namespace forage {

// What a pending row stands for. The first four are RowKind's.
enum class ChangeKind : std::uint8_t {
  kInsert,
  kUpdateBefore,
  kUpdateAfter,
  kDelete,
  kTruncate,  // Its row is all NULL.
};

inline bool AddsRow(ChangeKind kind) {
  return kind == ChangeKind::kInsert || kind == ChangeKind::kUpdateAfter;
}

// A batch of pending rows. Rows are numbered through all batches, from 0.
struct PendingBatch {
  std::int64_t first_row = 0;
  Batch rows;
  std::shared_ptr<arrow::ArrayData> kinds;
  // A binary value for each row, with a byte for each column, which is 1 if the log lacks it. The
  // array has the type null if all rows are whole.
  std::shared_ptr<arrow::ArrayData> absent;
  std::shared_ptr<arrow::ArrayData> positions;  // Likewise null, unless changes are kept.

  std::span<const ChangeKind> Kinds() const;
};

// A table's changes in their order, until they are committed.
class PendingChanges {
 public:
  // Both must outlive it.
  PendingChanges(SpoolBudget& budget, const ChangeTarget& target);

  void Add(const RowChanges& changes);
  void Truncate(std::int64_t commit_micros, const std::string& position);
  // The same changes with other values. `rows_of` gets each batch in turn.
  std::unique_ptr<PendingChanges> WithRows(
      const std::function<Batch(const PendingBatch&)>& rows_of) const;

  std::int64_t rows() const { return spool_.rows(); }
  std::size_t BatchCount() const { return spool_.size(); }
  // Safe from any thread.
  PendingBatch At(std::size_t index) const;

  // It has the source's counts, and any reason to reload that the changes alone show.
  const AppliedChanges& counts() const { return counts_; }
  const std::vector<std::int64_t>& truncations() const { return truncations_; }
  // The rows that are needed whole, but lack values which only the row's earlier version has.
  const RowSet& partial_rows() const { return partial_rows_; }

  // These are known only if a history or the changes are kept.
  const std::vector<std::int64_t>& commit_micros() const { return commit_micros_; }
  // A position in those.
  std::size_t TransactionOf(std::int64_t row) const;

 private:
  void FillFromRowsBefore(const RowChanges& changes, PendingBatch& batch);
  void NoteAbsent(ChangeKind kind, std::int64_t row, std::string_view absent);
  void Count(std::span<const RowKind> kinds);
  void AddSpans(const std::vector<RowChanges::Span>& spans);
  void Store(const PendingBatch& batch);

  SpoolBudget& budget_;
  const ChangeTarget& target_;
  BatchSpool spool_{budget_};
  AppliedChanges counts_;
  std::vector<std::int64_t> truncations_;
  RowSet partial_rows_;
  std::vector<std::int64_t> transaction_ends_;
  std::vector<std::int64_t> commit_micros_;
  std::string last_position_;
};

// The positions of the target's key among its columns.
std::vector<std::size_t> KeyPositionsOf(const ChangeTarget& target);

// One row of NULLs.
Batch NullRowOf(const Schema& columns);

}  // namespace forage
