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
  HiveType source_type;
  HiveType target_type;
  std::size_t source_index = 0;  // Unless an expression computes the source's side.
  std::shared_ptr<PartitionExpression> expression;
  std::size_t target_index = 0;
  bool is_partition = false;
  bool names_folder = false;  // An import takes an empty result of its expression as NULL.
};

// Which columns of the two sides belong together.
struct Comparison {
  std::vector<ComparedColumn> columns;  // The key first, and the partition columns last.
  std::size_t key_count = 0;
  Schema partition_columns;
};

// What verify knows of one side once its read has started.
struct SideDefinition {
  const InputFacts& facts;
  SourceDefinition rows;
};

// `table` is the target, or null if that is outside the warehouse. What has no counterpart goes
// into the report.
Comparison PlanComparison(const SideDefinition& source, const SideDefinition& target,
                          const Table* table, const VerifyOptions& options,
                          const Settings& settings, VerifyReport& report);

}  // namespace forage
