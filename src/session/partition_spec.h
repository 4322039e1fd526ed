#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/statements/statement.h"
#include "warehouse/native/folder_rules.h"
#include "warehouse/partition_spelling.h"

// PARTITION (…) clauses, held against a table.
namespace forage {

// The position among the table's partition columns. It throws if there is none of that name.
std::size_t PartitionColumnOf(const Table& table, const hiveql::Name& name);

// Of a table that has a partitioning in place of partition columns: a view of it in which the
// columns that the clause names are partition columns. Any other table stays as it is.
Table WithPartitionColumns(Table table, const hiveql::PartitionSpec& spec);
// As HiveQL: whether a row lies in a partition that passes any of the clauses.
std::string PartitionsCondition(const Table& table,
                                const std::vector<hiveql::PartitionSpec>& specs);

// The values of the partition that the clause names in full, as forage spells them.
PartitionValues SpelledPartitionValues(const Table& table, const hiveql::PartitionSpec& spec,
                                       const hiveql::Position& at);
// The table's own spelling of the clause's values, if it has another, as MSCK may find.
PartitionValues NamedPartitionValues(Catalog& catalog, const Table& table,
                                     const hiveql::PartitionSpec& spec, const hiveql::Position& at);
// The same, and the partition must exist.
Partition GetNamedPartition(Catalog& catalog, const Table& table, const hiveql::TablePart& part);

// For INSERT: the values of the leading, static columns. The others are dynamic.
PartitionValues StaticPartitionValues(Catalog& catalog, const Table& table,
                                      const hiveql::TablePart& part);

// Tests partitions against a clause that may leave columns out.
class PartitionFilter {
 public:
  PartitionFilter(const Table& table, const hiveql::PartitionSpec& spec);
  bool Passes(const PartitionValues& values) const;
  // The values of the table's partitions that pass, sorted.
  std::vector<PartitionValues> Find(Catalog& catalog, const Table& table) const;

 private:
  struct Test {
    std::size_t column;
    HiveType type;
    std::string comparison;
    std::string value;
  };
  std::vector<Test> tests_;
};

// Those that pass the clause. A partition that it names in full must exist.
std::vector<Partition> GetPartitions(Catalog& catalog, const Table& table,
                                     const hiveql::TablePart& part);

}  // namespace forage
