#include "warehouse/partition_spelling.h"

#include <algorithm>
#include <utility>

namespace forage {

bool HasOneSpelling(const Table& table) {
  return std::ranges::all_of(table.partition_columns, [](const Column& column) {
    return column.type.IsText() && column.type.kind != TypeKind::kChar;
  });
}

PartitionSpellings::PartitionSpellings(Catalog& catalog, const Table& table)
    : columns_(table.partition_columns), has_one_spelling_(HasOneSpelling(table)) {
  if (has_one_spelling_) return;
  std::vector<PartitionValues> usual_spellings;
  for (const PartitionValues& stored : catalog.OddlySpelledPartitions(table)) {
    if (stored.size() != columns_.size()) continue;  // Of a table that this write replaces.
    PartitionValues usual = UsualSpelling(columns_, stored);
    if (usual != stored && odd_by_usual_.emplace(usual, stored).second)
      usual_spellings.push_back(std::move(usual));
  }
  if (usual_spellings.empty()) return;
  // Hive can make both. The one with the usual spelling then gets the rows.
  for (const Partition& usual : catalog.FindPartitions(table.name, usual_spellings))
    odd_by_usual_.erase(usual.values);
}

PartitionValues PartitionSpellings::Of(PartitionValues values) const {
  if (has_one_spelling_) return values;
  PartitionValues usual = UsualSpelling(columns_, std::move(values));
  const auto odd = odd_by_usual_.find(usual);
  return odd == odd_by_usual_.end() ? usual : odd->second;
}

}  // namespace forage
