#include "connectors/interface/seen_rows.h"

#include <algorithm>
#include <atomic>

namespace forage {

void SeenRows::Seal() {
  rows_ = file_.Map();
  std::ranges::sort(rows_, {}, &SeenRow::digest);
  std::size_t distinct = 0;
  for (const SeenRow& row : rows_) {
    if (distinct > 0 && rows_[distinct - 1].digest == row.digest) {
      rows_[distinct - 1].count += row.count;
    } else {
      rows_[distinct++] = row;
    }
  }
  rows_ = rows_.first(distinct);
}

SeenRow* SeenRows::Find(const Digest& digest) const {
  const auto found = std::ranges::lower_bound(rows_, digest, {}, &SeenRow::digest);
  return found != rows_.end() && found->digest == digest ? &*found : nullptr;
}

bool SeenRows::Take(const Digest& digest) {
  SeenRow* row = Find(digest);
  if (row == nullptr) return false;
  const std::atomic_ref count(row->count);
  std::uint32_t left = count;
  while (left > 0 && !count.compare_exchange_weak(left, left - 1)) {
  }
  return left > 0;
}

}  // namespace forage
