#pragma once

#include <mutex>

#include "storage/scratch_array.h"
#include "transfer/merge/replacement.h"

namespace forage {

// Incoming rows that lack some of the table's columns. They wait on disk until the rows that they
// replace are known, and then take those columns from them.
class PartialRows {
 public:
  // `lacking` are positions in the table.
  PartialRows(HeldTable& table, std::vector<std::size_t> lacking);

  // The batch has all of the table's columns. Safe from any thread.
  void Add(const Batch& batch, std::int64_t first_row);
  void CompleteAndWrite(Replacement& by_key, const LostRows& lost, const KeyDigests& digests,
                        Sink& sink);

 private:
  struct WaitingBatch {
    std::size_t offset;
    std::size_t size;
    std::int64_t first_row;
  };

  HeldTable& table_;
  Schema columns_;
  std::vector<std::size_t> lacking_;
  std::mutex mutex_;
  ScratchArray<char> packed_;
  std::vector<WaitingBatch> batches_;
};

}  // namespace forage
