#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compat/sqoop/context.h"
#include "compat/sqoop/folder/sqoop_values.h"
#include "transfer/table/import_request.h"

// The --hive- and --hcatalog- flags.
namespace forage::sqoop {

void CheckHiveFlags(const Arguments& arguments);

TableName HiveTableOf(const Arguments& arguments);

using StaticPartition = std::vector<std::pair<std::string, std::string>>;
StaticPartition StaticPartitionOf(const Arguments& arguments);
// In HiveQL. Empty for no partition.
std::string ConditionOf(const StaticPartition& partition);

struct HiveTarget {
  ImportRequest request;
  std::optional<Table> kept;  // The table, if it exists and keeps its definition.
};

HiveTarget HiveTargetOf(Warehouse& warehouse, const Arguments& arguments);

// Gives the columns the names and types of the table's, or refuses columns that do not match.
void FitToTarget(const Arguments& arguments, const HiveTarget& target, SqoopTyping& typing);

}  // namespace forage::sqoop
