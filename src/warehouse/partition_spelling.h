#pragma once

#include <map>

#include "catalog/catalog.h"
#include "catalog/partition_values.h"

namespace forage {

// False if, say, 01 and 1 name the same partition.
bool HasOneSpelling(const Table& table);

// Finds a table's partitions under any spelling, so that a write makes no second one beside them.
class PartitionSpellings {
 public:
  PartitionSpellings(Catalog& catalog, const Table& table);

  // The values as the table's partition spells them, or as a new one would.
  PartitionValues Of(PartitionValues values) const;

 private:
  Schema columns_;
  bool has_one_spelling_;
  std::map<PartitionValues, PartitionValues> odd_by_usual_;
};

}  // namespace forage
