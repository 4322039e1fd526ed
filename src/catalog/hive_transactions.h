#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "catalog/table.h"

namespace forage {

// Which of a Metastore's transactions, or of one table's writes, had committed at some moment.
// By default all have.
struct CommittedIds {
  std::int64_t highest = std::numeric_limits<std::int64_t>::max();  // Later ones had not begun.
  // Both are sorted.
  std::vector<std::int64_t> open;
  std::vector<std::int64_t> aborted;

  bool Contains(std::int64_t id) const { return ContainsAny(id, id); }
  bool ContainsAny(std::int64_t first, std::int64_t last) const;
  // Whether all up to this one had committed or aborted.
  bool AreSettledUpTo(std::int64_t id) const;
};

// What a Metastore knows of the writes to Hive's transactional (ACID) tables.
class HiveTransactions {
 public:
  virtual ~HiveTransactions() = default;

  virtual CommittedIds PresentTransactions() = 0;
  // Those that a query sees. A snapshot gives the same for all of its tables.
  virtual CommittedIds VisibleTransactions() { return PresentTransactions(); }
  // The writes that these transactions made to a table.
  virtual CommittedIds WritesOf(const TableName& table, const CommittedIds& transactions) = 0;
};

}  // namespace forage
