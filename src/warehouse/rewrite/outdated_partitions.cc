#include "warehouse/rewrite/outdated_partitions.h"

#include <arrow/record_batch.h>

#include <atomic>

#include "types/arrow_form.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/rewrite/rewrite.h"

namespace forage {

std::int64_t ConvertOutdatedPartitions(Warehouse& warehouse, Transaction& transaction,
                                       const TableWrite& write, TableSink& sink) {
  const Table& table = write.table;
  // Two sinks would each convert the same files.
  if (write.replace != Replace::kNothing || table.partition_columns.empty() || write.shares_table) {
    return 0;
  }
  ChangingTable outdated = {
      warehouse, table, table,
      warehouse.catalog().FindPartitions(table.name, sink.WrittenPartitions())};
  std::erase_if(outdated.partitions, [&](const Partition& partition) {
    return partition.format != table.format || MayTakeColumns(warehouse, table, partition);
  });
  if (outdated.partitions.empty()) return 0;

  std::atomic<std::int64_t> rows = 0;
  const auto without_static_columns = [&](Batch batch) {
    rows += batch->num_rows();
    for (std::size_t i = 0; i < write.static_partition.size(); ++i) {
      batch = Unwrap(batch->RemoveColumn(static_cast<int>(table.columns.size())));
    }
    return batch;
  };
  RewriteFiles(outdated, {.converts_all = true, .complete = without_static_columns}, transaction,
               sink);
  transaction.LabelTrash(kRewriteLabel);
  return rows;
}

}  // namespace forage
