#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "transfer/table/partition_expression.h"

namespace forage {

struct ImportShape {
  std::vector<PartitionSpec> partition_by;
  std::optional<FileFormat> format;
  bool is_iceberg = false;
  // Of a new table only: all of its format, and a folder that makes it an external table.
  std::optional<StorageFormat> storage;
  std::optional<Path> external_location;
  Properties properties;
  // The user chose the source's columns, so the table's others may be left NULL.
  bool has_chosen_columns = false;
};

// The table that an import makes when there is none.
Table NewImportTable(const TableName& name, const Path& location, const Schema& source,
                     const ImportShape& shape, const Settings& settings);

// The columns whose own values are a partition's: a Hive table's partition columns, and those of an
// Iceberg table's identity partitions.
Schema PartitionValueColumns(const Table& table);
// Whether the column is one of those, or a transform takes it.
bool DecidesPartition(const Table& table, std::string_view column);

// Refuses a shape that contradicts an existing table, and records in the table the partition
// expressions that it gives.
void AdoptShape(Table& table, const ImportShape& shape);

// Refuses an expression other than the one that the table remembers, unless it is a constant:
// the rows would be partitioned in two ways.
void CheckSameExpressions(const Table& table, const ImportShape& shape);

// Of a partition column. Empty for none.
std::string RememberedExpression(const Table& table, const std::string& column);
bool IsExpressionProperty(std::string_view name);
// The one that `given` has for the column, or else the remembered one.
std::string ExpressionOf(const Table& table, const std::vector<PartitionSpec>& given,
                         const std::string& column);

// Turns the source's batches into a table's: columns by name, then the partition columns.
class RowShaper {
 public:
  RowShaper(const Schema& source, const Table& table, const ImportShape& shape,
            const Settings& settings);

  // Refuses a value that its column or its partition's folder would change. Safe from any thread.
  Batch Shape(const Batch& batch, std::int64_t first_row) const;

 private:
  // With neither, the column is all NULL.
  struct Origin {
    std::optional<std::size_t> source_index;
    std::unique_ptr<PartitionExpression> expression;
    bool is_only_in_folder = false;  // The source's value is kept only in a partition's name.
  };

  // `index` is the place of the source's column of the same name.
  Origin FindOrigin(const Table& table, std::size_t target_index, std::optional<std::size_t> index,
                    const ImportShape& shape, const Settings& settings) const;
  const HiveType& TypeOf(const Origin& origin) const;

  Schema source_;
  Schema target_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<Origin> origins_;
};

}  // namespace forage
