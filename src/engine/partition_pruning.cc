#include "engine/partition_pruning.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "engine/duck_db.h"
#include "types/column_view.h"
#include "types/value_parse.h"
#include "warehouse/table_store.h"

namespace forage::engine {
namespace {

// Which of the partitions pass the scan's predicate.
std::vector<bool> TestPartitions(const Settings& settings, const QueryClock& clock,
                                 const hiveql::QueryScan& scan,
                                 const std::vector<std::vector<std::string>>& partitions) {
  Schema keys = scan.table.partition_columns;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i].name = hiveql::PositionalName(scan.table.columns.size() + i);
  }
  BatchBuilder builder(keys);
  for (const std::vector<std::string>& values : partitions) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto text = PartitionValueText(values[i], keys[i].type);
      if (!text || !AppendParsed(*text, builder.columns()[i])) builder.columns()[i].AppendNull();
    }
  }
  const Batch batch = builder.Finish(std::ssize(partitions));
  const Schema verdict = {{"passes", {TypeKind::kBoolean}}};
  DuckDb duckdb(settings, clock, {});
  duckdb.DefineRelation("keys", RelationOverBatch(keys, &batch));
  duckdb.Prepare(fmt::format("SELECT coalesce({}, false) FROM keys", scan.partition_predicate),
                 verdict);
  duckdb.Start();
  const Batch result = duckdb.All();
  const ColumnView column = ViewColumns(verdict, *result)[0];
  std::vector<bool> passes(partitions.size());
  for (std::size_t i = 0; i < passes.size(); ++i)
    passes[i] = column.Boolean(static_cast<std::int64_t>(i));
  return passes;
}

}  // namespace

std::vector<Partition> PrunedPartitions(const Settings& settings, const QueryClock& clock,
                                        Catalog& catalog, const hiveql::QueryScan& scan) {
  const TableName& name = scan.table.name;
  if (scan.table.partition_columns.empty()) return {};
  if (scan.partition_predicate.empty()) return catalog.ListPartitions(name);
  const std::vector<std::vector<std::string>> all = catalog.ListPartitionValues(name);
  const std::vector<bool> passes = TestPartitions(settings, clock, scan, all);
  std::vector<std::vector<std::string>> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (passes[i]) kept.push_back(all[i]);
  }
  return catalog.FindPartitions(name, kept);
}

}  // namespace forage::engine
