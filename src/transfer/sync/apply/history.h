#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "transfer/sync/apply/fold.h"
#include "transfer/sync/apply/kept_table.h"

namespace forage {

// One commit to the table of `--keep history`. A version is closed by removing its row, and writing
// it again with its end. Call one of the Plan methods, and then Stage().
class HistoryUpdate {
 public:
  // The context and what the Plan methods get must outlive it.
  explicit HistoryUpdate(const StageContext& context);

  // The rows must be whole. It may throw MustReload.
  void PlanChanges(const PendingChanges& changes);
  // For all rows that the source had at that time.
  void PlanCopy(const BatchSpool& rows, std::int64_t copied_micros);
  void Stage();

 private:
  // The start or the end of a version.
  struct Event {
    std::int64_t micros = 0;
    std::string_view cause;
  };
  class OwnValues;

  void SetTimes(const std::vector<std::int64_t>& commit_micros);
  Event EventOf(Ending change) const;
  // Calls `take` for each open row, with its position in a batch of the columns and `closed_by`.
  void ReadOpenRows(
      std::vector<std::size_t> columns,
      const std::function<void(const Batch&, std::int64_t row, std::uint64_t address)>& take);
  void CompareWithCopy();
  std::optional<Ending> EndingOf(Version version);
  void WriteClosedRows(BatchWriter& writer);
  void WriteChangedRows(BatchWriter& writer);
  void WriteCopiedRows(BatchWriter& writer);

  const StageContext& context_;
  KeptTable kept_;
  IndexedTable* table_ = nullptr;  // Null if there is nothing to stage.
  const PendingChanges* changes_ = nullptr;
  const BatchSpool* copied_ = nullptr;
  std::vector<std::int64_t> times_;     // For each transaction.
  std::optional<EntrySorter> endings_;  // By version.
  const IndexEntry* next_ending_ = nullptr;
  RowsByFile closed_;
  Event usual_end_;                 // Of those that have no ending of their own.
  std::vector<bool> is_unchanged_;  // For each copied row.
};

}  // namespace forage
