#include "warehouse/partition_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "catalog/avro_table.h"
#include "formats/binary/binary_format.h"
#include "types/row_digest.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

Digest DigestOfPartition(Warehouse& warehouse, const Table& table, const Partition& partition) {
  TableScan scan(warehouse.files(),
                 PartitionRead(warehouse, table, partition, ColumnNames(table.columns)));
  Digest sum;
  for (std::size_t split = 0; split < scan.SplitCount(); ++split) {
    const std::unique_ptr<BatchReader> reader = scan.OpenSplit(split);
    while (const Batch batch = reader->Next()) {
      for (const Digest& row : DigestRows(ViewColumns(scan.schema(), *batch), batch->num_rows()))
        sum = {sum.high + row.high, sum.low + row.low};
    }
  }
  return sum;
}

// True of most changes, and known without reading a row.
bool OnlyExtends(const Schema& before, const Schema& after) {
  const auto is_kept = [](const Column& old, const Column& now) {
    const bool is_wider_integer =
        old.type.IsInteger() && now.type.IsInteger() && old.type.kind < now.type.kind;
    return old.name == now.name && (old.type == now.type || is_wider_integer);
  };
  return std::ranges::mismatch(before, after, is_kept).in1 == before.end();
}

}  // namespace

std::vector<Partition> PartitionsOrWhole(Warehouse& warehouse, const Table& table) {
  if (!table.partition_columns.empty()) return warehouse.catalog().ListPartitions(table.name);
  return {{{}, table.columns, table.format, table.location, table.statistics, table.bucketing}};
}

TableRead PartitionRead(Warehouse& warehouse, Table table, Partition partition,
                        std::vector<std::string> columns) {
  if (table.partition_columns.empty()) {
    table.format = partition.format;
    table.location = partition.location;
  }
  AssumeBinaryTimes(warehouse.catalog(), table.properties);
  return {.table = std::move(table),
          .partitions = {std::move(partition)},
          .columns = std::move(columns),
          .timezone = warehouse.settings().timezone};
}

bool ReadsAlike(Warehouse& warehouse, const Table& table, const Partition& first,
                const Partition& second) {
  return DigestOfPartition(warehouse, table, first) == DigestOfPartition(warehouse, table, second);
}

bool MayTakeColumns(Warehouse& warehouse, const Table& table, const Partition& partition) {
  if (FindMisreadColumn(partition.format, partition.columns, table.columns)) return false;
  if (IsAvro(partition.format) || OnlyExtends(partition.columns, table.columns)) return true;
  Partition redefined = partition;
  redefined.columns = table.columns;
  return ReadsAlike(warehouse, table, partition, redefined);
}

void CheckMayTakeColumns(Warehouse& warehouse, const Table& table, const Partition& partition) {
  if (MayTakeColumns(warehouse, table, partition)) return;
  throw Error({.place = fmt::format("{}, partition {}", ShownName(table.name),
                                    PartitionName(table.partition_columns, partition.values)),
               .cause = "its files were written before the table's columns changed, and their "
                        "rows would read otherwise under the new columns",
               .fix = "first rewrite the partition with INSERT OVERWRITE TABLE ... PARTITION (...) "
                      "SELECT its own rows"});
}

}  // namespace forage
