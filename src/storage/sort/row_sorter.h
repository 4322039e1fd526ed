#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "storage/sort/sorted_run.h"

namespace forage {

// Sorts any number of rows within `memory_bytes`, for up to `threads` threads that add them and as
// many that read ranges of them afterwards. It can tell the key at any position, so the ranges can
// be made equal whatever the order and the spread of the keys.
class RowSorter {
 public:
  static constexpr std::size_t kKeyBytesMax = UINT16_MAX;

  // One thread's rows.
  class Buffer {
   public:
    explicit Buffer(RowSorter& sorter) : sorter_(sorter) {}

    // The key and the tie-break have at most kKeyBytesMax each.
    void Add(std::string_view key, std::string_view tie_break, std::string_view payload);

   private:
    friend class RowSorter;
    struct [[gnu::packed, gnu::aligned(8)]] Entry {
      KeyPrefix prefix;
      std::size_t offset;
    };

    void Spill();

    RowSorter& sorter_;
    std::shared_ptr<UnnamedFile> file_;
    ByteBuffer rows_;
    std::vector<Entry> entries_;
    std::size_t row_bytes_max_ = 0;
  };

  RowSorter(std::filesystem::path scratch_folder, std::size_t memory_bytes, std::size_t threads);

  // Safe from any thread. The buffer lives until Finish().
  Buffer& NewBuffer();
  void Finish();

  // The rest is for after Finish().

  // Keeps each key's first row, or none if that has no payload. Returns how many had none.
  std::int64_t KeepFirstOfEachKey();
  // The keys at which `ranges` ranges of equal numbers of rows meet; fewer if keys are too few.
  std::vector<std::string> SplitKeys(int ranges) const;
  // Safe from any thread.
  RunMerger From(std::string_view key) const { return {runs_, key}; }

  std::int64_t rows() const;
  std::int64_t size_bytes() const;
  std::size_t row_bytes_max() const { return row_bytes_max_; }
  std::size_t threads() const { return threads_; }

 private:
  std::shared_ptr<UnnamedFile> NewFile() const;
  RunWriter NewRun(std::shared_ptr<UnnamedFile> file);
  void AddRun(SortedRun run);
  void MergeFirstRuns(std::size_t count, const std::shared_ptr<UnnamedFile>& file);

  std::filesystem::path scratch_folder_;
  std::size_t threads_;
  std::size_t thread_bytes_;
  std::size_t mark_bytes_max_;
  std::atomic<std::size_t> buffer_bytes_;  // Less than a thread's share, if buffers outnumber them.
  std::mutex mutex_;                       // Guards the rest, until Finish().
  std::list<Buffer> buffers_;
  std::vector<SortedRun> runs_;
  std::int64_t stride_ = 16;
  std::size_t mark_bytes_ = 0;
  std::size_t row_bytes_max_ = 0;
};

}  // namespace forage
