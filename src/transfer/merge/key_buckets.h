#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "storage/scratch_array.h"
#include "types/row_digest.h"

namespace forage {

struct KeyEntry {
  Digest digest;
  std::int64_t origin = 0;  // A row's number, or a file's.
};

// Keys on disk, spread over buckets by their digests. Two such sets are joined one bucket at a
// time, so that memory holds only a small share of either.
class KeyBuckets {
 public:
  static constexpr std::size_t kCount = 1024;

  explicit KeyBuckets(const std::filesystem::path& scratch_folder) : file_(scratch_folder) {}

  // Safe from any thread.
  void Add(const std::vector<KeyEntry>& entries);

  std::int64_t size() const { return size_; }
  // By digest. Safe from any thread, once nothing more is added.
  std::vector<KeyEntry> Sorted(std::size_t bucket) const;

 private:
  struct Bucket {
    std::vector<std::size_t> blocks;  // Where each starts in the file.
    std::vector<KeyEntry> pending;
  };

  std::mutex mutex_;
  ScratchArray<KeyEntry> file_;
  std::vector<Bucket> buckets_{kCount};
  std::int64_t size_ = 0;
};

}  // namespace forage
