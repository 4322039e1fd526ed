#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

// A partition's values are kept as text, and other programs may spell them otherwise: 07 for 7, or
// a CHAR with or without its padding.
namespace forage {

using PartitionValues = std::vector<std::string>;

// The form in which values compare, such as "7" for "07". Nothing if it is no value of this type.
std::optional<std::string> NormalPartitionValue(const HiveType& type, const std::string& text);
// The same for the leading partition columns. What is no value of its type stays as it is.
PartitionValues NormalPartitionValues(const Schema& columns, PartitionValues values);

// How Hive, and so forage, names a new partition that has these values for its leading columns.
PartitionValues NewPartitionValues(const Schema& columns, PartitionValues values);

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
  std::map<PartitionValues, PartitionValues> stored_by_normal_;
};

}  // namespace forage
