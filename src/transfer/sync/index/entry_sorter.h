#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/scratch_array.h"
#include "transfer/sync/index/index_run.h"

namespace forage {

struct SortSpace {
  std::filesystem::path scratch_folder;
  std::size_t memory_bytes = 0;  // For a sorter's entries. Sorting them briefly takes twice that.
};

// Sorts any number of entries. RowSorter could too, but entries of one size can be sorted by their
// bits, which is several times faster.
class EntrySorter {
 public:
  explicit EntrySorter(SortSpace space);

  void Add(const IndexEntry& entry) {
    entries_.push_back(entry);
    if (entries_.size() == entries_max_) Spill();
  }
  // Safe from any thread.
  void AddAll(std::span<const IndexEntry> entries);

  // The first call ends the adding. Null at the end. It is valid until the next call.
  const IndexEntry* Next() { return next_ < sorted_count_ ? &entries_[next_++] : NextSlowly(); }

 private:
  void Spill();
  void Finish();
  const IndexEntry* NextSlowly();

  std::filesystem::path scratch_folder_;
  std::size_t entries_max_;
  std::mutex mutex_;
  std::vector<IndexEntry> entries_;
  bool is_finished_ = false;
  std::size_t sorted_count_ = 0;
  std::size_t next_ = 0;
  std::optional<UnnamedFile> file_;
  std::vector<std::size_t> run_ends_;
  std::vector<IndexRun> runs_;
  std::optional<RunUnion> union_;
};

}  // namespace forage
