#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/settings.h"
#include "catalog/table.h"
#include "types/stream.h"

namespace forage {

// One --partition-by: a source column's name, "name=expression", or a transform of a column.
struct PartitionSpec {
  std::string name;
  std::string expression;  // Empty for a column.
  // Of the column `name`, as PartitionTransform::transform. Empty for none.
  std::string transform;

  static PartitionSpec Parse(std::string_view text);

  // Whether it is an expression that names a column.
  bool UsesColumns() const;
  // The field of an Iceberg table's partitioning that it stands for.
  PartitionTransform Field() const { return {transform.empty() ? "identity" : transform, name}; }
};

// Computes a partition column from the source's columns.
class PartitionExpression {
 public:
  virtual ~PartitionExpression() = default;

  virtual const HiveType& type() const = 0;
  // Safe from any thread.
  virtual std::shared_ptr<arrow::ArrayData> Evaluate(const Batch& batch) = 0;
};

// Of any HiveQL expression over one row.
std::unique_ptr<PartitionExpression> CompilePartitionExpression(const std::string& text,
                                                                const Schema& source,
                                                                const Settings& settings);

// Throws an Error with a near name when the source has no such column.
std::size_t SourceColumn(const Schema& source, std::string_view name);

}  // namespace forage
