#pragma once

#include <atomic>
#include <string>
#include <unordered_map>

#include "transfer/verify/comparison.h"
#include "transfer/verify/row_sketch.h"

namespace forage {

// A sum, where XOR would let a pair of equal rows cancel out.
struct Checksum {
  std::int64_t rows = 0;
  unsigned __int128 digest_sum = 0;

  bool operator==(const Checksum&) const = default;
};

struct RowTally {
  struct KeyHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const noexcept;
  };

  RowSketch sketch;
  // By ComparedRow::partition.
  std::unordered_map<std::string, Checksum, KeyHash, std::equal_to<>> partitions;
};

// Reads all of one side's rows. It throws once `is_needless` is set. An empty label shows no
// progress, and an empty `choose` takes every row.
RowTally TallySide(Source& rows, Side side, const Comparison& comparison, const RowChooser& choose,
                   const std::atomic<bool>& is_needless, const std::string& progress_label);

}  // namespace forage
