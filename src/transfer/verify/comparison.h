#pragma once

#include <memory>
#include <string>
#include <vector>

#include "transfer/verify/verify.h"

namespace forage {

// What both sides' values of a column are turned into, so that equal values have equal bytes.
enum class ComparedForm {
  kInteger,  // Eight bytes.
  kFixed,    // As in a batch: the sides hold their values alike.
  kBytes,
  kNeutralText,  // The types differ, so each value is spelled out in one way.
  kJson,
};

struct ComparedColumn {
  std::string name;
  ComparedForm form;
  HiveType mysql_type;
  HiveType table_type;
  std::size_t mysql_index = 0;  // Unless an expression computes MySQL's side.
  std::shared_ptr<PartitionExpression> expression;
  std::size_t table_index = 0;
  bool is_partition = false;
};

// Which columns of the two sides belong together.
struct Comparison {
  std::vector<ComparedColumn> columns;  // MySQL's key first, and the partition columns last.
  std::size_t key_count = 0;
  Schema partition_columns;
};

// `table_rows` is the schema in which the table is read. What has no counterpart goes into the
// report.
Comparison PlanComparison(const SourceDefinition& definition, const Table& table,
                          const Schema& table_rows, const VerifyRequest& request,
                          const Settings& settings, VerifyReport& report);

}  // namespace forage
