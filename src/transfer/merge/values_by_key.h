#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <vector>

#include "storage/scratch_array.h"
#include "types/row_digest.h"

namespace forage {

// Some columns of many rows, found by their keys' digests. It lies in mapped files, so the system
// may page it out.
class ValuesByKey {
 public:
  ValuesByKey(const std::filesystem::path& scratch_folder, Schema columns)
      : columns_(std::move(columns)), index_file_(scratch_folder), rows_file_(scratch_folder) {}

  // Safe from any thread.
  void Add(const std::vector<Digest>& keys, const Batch& values);
  // Ends the adding.
  void Seal();

  bool HasRepeatedKey() const;
  // Gives the batch's NULLs at `positions`, which match the columns, the values of each row's key.
  // Rows that share a key get its values in turn. Safe from any thread.
  Batch FillNulls(const Batch& batch, const std::vector<std::size_t>& positions,
                  const std::vector<Digest>& keys);

 private:
  struct Entry {
    Digest key;
    std::uint64_t offset;
    std::uint32_t size;
    std::uint32_t times_given;
  };

  Batch Find(const std::vector<Digest>& keys);

  Schema columns_;
  std::mutex mutex_;
  ScratchArray<Entry> index_file_;
  ScratchArray<char> rows_file_;
  std::span<Entry> index_;
  std::span<const char> rows_;
};

}  // namespace forage
