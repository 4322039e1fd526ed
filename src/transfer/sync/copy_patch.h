#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "connectors/interface/change_log.h"

namespace forage {

// Makes a snapshot exact at a position of the log. The snapshot may hold any of the changes that
// were logged while it was being opened, so the rows with those keys are taken from the log.
class CopyPatch {
 public:
  explicit CopyPatch(const LoggedTable& table);

  // Throws TransientError for changes that are too many or too partial. Another try has others.
  void Add(const RowChanges& changes);

  // The snapshot's rows that no change has touched. Safe from any thread.
  Batch Untouched(const Batch& rows);
  // After all of those: the touched rows that still exist. Null if there are none.
  Batch Touched() const;

 private:
  // Where a value lies, among `batches_`.
  struct Cell {
    std::int32_t batch = -1;  // Below 0 while only the snapshot has the value.
    std::int32_t row = 0;
  };

  void AddNewRow(const RowChanges& changes, const std::vector<Digest>& keys, std::int32_t row);

  const Schema columns_;
  std::vector<std::size_t> key_;
  std::map<Digest, std::vector<Cell>> rows_;  // By key. A deleted row has no cells.
  std::size_t bytes_ = 0;
  std::mutex mutex_;  // Guards the cells and the batches, once the snapshot is being read.
  std::vector<Batch> batches_;
};

}  // namespace forage
