#include "engine/partition_pruning.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "engine/direct_parquet.h"
#include "types/column_view.h"
#include "types/value_parse.h"

namespace forage::engine {

PartitionList SelectPartitions(DuckDb& duckdb, const Table& table, const PartitionList& partitions,
                               const std::string& condition, const std::string& order_by) {
  Schema columns = table.partition_columns;
  const std::size_t key_count = columns.size();
  for (std::size_t i = 0; i < key_count; ++i)
    columns[i].name = hiveql::PositionalName(table.columns.size() + i);
  const Schema numbers = {{"partition_number", {TypeKind::kBigInt}}};
  columns.push_back(numbers.front());
  BatchBuilder builder(columns);
  for (std::int64_t number = 0; const std::vector<std::string>& values : partitions) {
    for (std::size_t i = 0; i < key_count; ++i) {
      const auto text = PartitionValueText(values[i], columns[i].type);
      if (!text || !AppendParsed(*text, builder.columns()[i])) builder.columns()[i].AppendNull();
    }
    builder.columns().back().Append(number++);
  }
  const Batch batch = builder.Finish(std::ssize(partitions));
  duckdb.DefineRelation("partitions", RelationOverBatch(columns, &batch));
  duckdb.Prepare(fmt::format("SELECT CASE WHEN {} THEN partition_number END FROM partitions "
                             "ORDER BY {}{}partition_number",
                             condition, order_by, order_by.empty() ? "" : ", "),
                 numbers);
  duckdb.Start();
  const Batch result = duckdb.All();
  const ColumnView passing = ViewColumns(numbers, *result)[0];
  PartitionList kept;
  for (std::int64_t row = 0; row < result->num_rows(); ++row) {
    if (!passing.IsNull(row)) kept.push_back(partitions[passing.Value<std::int64_t>(row)]);
  }
  return kept;
}

PartitionList PassingPartitions(const Settings& settings, const QueryClock& clock,
                                const hiveql::QueryScan& scan, PartitionList partitions) {
  if (scan.partition_predicate.empty()) return partitions;
  DuckDb duckdb(settings, clock, {});
  return SelectPartitions(duckdb, scan.table, partitions, scan.partition_predicate);
}

}  // namespace forage::engine
