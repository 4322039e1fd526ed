#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "transfer/sync/apply/indexed_table.h"
#include "transfer/sync/apply/pending_changes.h"

namespace forage {

// One version of a row: a stored row, or a pending one. Stored rows sort first.
class Version {
 public:
  explicit Version(std::uint64_t bits) : bits_(bits) {}
  static Version Stored(std::uint64_t address) { return Version(address); }
  static Version Pending(std::int64_t row) { return Version(kPendingBit | row); }

  std::uint64_t bits() const { return bits_; }
  bool IsStored() const { return (bits_ & kPendingBit) == 0; }
  std::uint64_t address() const { return bits_; }
  std::int64_t row() const { return static_cast<std::int64_t>(bits_ & ~kPendingBit); }

 private:
  static constexpr std::uint64_t kPendingBit = std::uint64_t{1} << 63;

  std::uint64_t bits_;
};

// The pending row that ends a version: a delete, a truncation, an update's first row, or a row that
// is added with the key of one that is there.
struct Ending {
  std::int64_t row = 0;
  ChangeKind kind = ChangeKind::kDelete;

  // These sort by row.
  std::uint64_t Pack() const { return row << 3 | static_cast<std::uint64_t>(kind); }
  static Ending Unpack(std::uint64_t bits) {
    return {static_cast<std::int64_t>(bits >> 3), static_cast<ChangeKind>(bits & 7)};
  }
};

// Follows each changed key through the changes, from the rows that the table has for it, and calls
// `ended` for each version that ends. A truncation is not reported for stored rows of other keys.
// Returns, for each pending row, whether it is in the table afterwards. Call it within Search().
std::vector<bool> FoldChanges(const PendingChanges& changes, IndexedTable& table,
                              const std::function<void(Version, Ending)>& ended);

// Collects addresses, most quickly if they come in order.
class RowCollector {
 public:
  void Add(std::uint64_t address);
  RowsByFile Finish();

 private:
  void Flush();

  RowsByFile rows_;
  std::vector<std::uint64_t> waiting_;
};

}  // namespace forage
