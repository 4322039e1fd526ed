#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <atomic>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/table_files.h"
#include "warehouse/table_scan.h"

namespace forage {
namespace {

// Of the table, or else of the one partition given.
Statistics MeasureFolder(const SessionState& session, Table table,
                         std::vector<Partition> partitions) {
  const FolderContents contents = InspectFolder(
      session.files, partitions.empty() ? table.location : partitions.front().location, {});
  TableScan scan(session.files, {.table = std::move(table), .partitions = std::move(partitions)});
  std::atomic<std::int64_t> rows = 0;
  ParallelFor(scan.SplitCount(), CoreCount(), [&](std::size_t split) {
    const std::unique_ptr<BatchReader> reader = scan.OpenSplit(split);
    while (const Batch batch = reader->Next()) {
      ThrowIfCancelled();
      rows += batch->num_rows();
    }
  });
  return {rows, contents.files, contents.bytes};
}

}  // namespace

void Execute(SessionState& session, const hiveql::Analyze& analyze) {
  // Holding the writer's lock keeps the files still.
  Transaction transaction = session.BeginOn(analyze.target.table);
  Table table = session.GetTable(analyze.target.table);
  if (StoreOf(table).upkeep() != nullptr) return session.Report("Its statistics are always known");
  CheckSupported(table, NativeOperation::kAnalyze);
  std::vector<Partition> partitions = GetPartitions(session.catalog, table, analyze.target);
  if (!analyze.scans) return session.Report("Files and bytes are always known");

  // A sample trusts the buckets of a folder that matches its statistics.
  const bool checks_buckets = !session.catalog.IsShared();
  std::int64_t rows = 0;
  for (Partition& partition : partitions) {
    if (checks_buckets) CheckAdoptedBuckets(session.warehouse, table, partition);
    partition.statistics = MeasureFolder(session, table, {partition});
    rows += partition.statistics->rows;
    transaction.Change(PutPartition{table.name, partition});
  }
  if (table.partition_columns.empty()) {
    if (checks_buckets) CheckAdoptedBuckets(session.ForStores(), table);
    table.statistics = MeasureFolder(session, table, {});
    rows = table.statistics->rows;
    transaction.Change(PutTable{table});
  }
  transaction.Commit();
  session.Report(fmt::format("Counted {} in {}", Counted(rows, "row"), ShownName(table.name)));
}

}  // namespace forage
