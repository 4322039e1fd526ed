#include "catalog/hive_transactions.h"

#include <algorithm>

namespace forage {

bool CommittedIds::ContainsAny(std::int64_t first, std::int64_t last) const {
  last = std::min(last, highest);
  if (first > last) return false;
  const auto count_in = [&](const std::vector<std::int64_t>& ids) {
    return std::ranges::upper_bound(ids, last) - std::ranges::lower_bound(ids, first);
  };
  return Int128{last} - first >= count_in(open) + count_in(aborted);
}

bool CommittedIds::AreSettledUpTo(std::int64_t id) const {
  return id <= highest && (open.empty() || id < open.front());
}

}  // namespace forage
