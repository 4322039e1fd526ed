#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "storage/scratch_array.h"
#include "types/row_digest.h"

namespace forage {

// A bookmark stores these as they lie in memory, little-endian.
struct SeenRow {
  Digest digest;
  std::int64_t position = 0;
  std::uint32_t shard = 0;
  std::uint32_t count = 1;
};
static_assert(sizeof(SeenRow) == 32);

// A multiset of rows. It lies in a mapped file, so the system may page it out.
class SeenRows {
 public:
  explicit SeenRows(const std::filesystem::path& scratch_folder) : file_(scratch_folder) {}

  void Add(std::span<const SeenRow> rows) { file_.Append(rows); }
  // Ends the adding. Equal rows become one, with their counts added up.
  void Seal();

  std::span<const SeenRow> rows() const { return rows_; }
  bool Contains(const Digest& digest) const { return Find(digest) != nullptr; }
  // Uses up one of the row's count, if any is left. Safe from any thread.
  bool Take(const Digest& digest);

 private:
  SeenRow* Find(const Digest& digest) const;

  ScratchArray<SeenRow> file_;
  std::span<SeenRow> rows_;
};

}  // namespace forage
