#include "transfer/verify/verify.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <tuple>

#include "base/job.h"
#include "base/text.h"
#include "catalog/hbase_table.h"
#include "hiveql/syntax/parser.h"
#include "transfer/merge/change_plan.h"
#include "transfer/query.h"
#include "transfer/table/table_input.h"
#include "transfer/verify/compared_rows.h"
#include "transfer/verify/row_sample.h"
#include "transfer/verify/side_tally.h"
#include "warehouse/table_scan.h"

namespace forage {
namespace {

// The warehouse's side. Until Release(), no commit changes it.
class VerifiedTable {
 public:
  VerifiedTable(Warehouse& warehouse, const VerifyRequest& request) {
    snapshot_.emplace(warehouse.store(), std::vector{TableResource(request.table)});
    table_ = warehouse.catalog().GetTable(request.table);
    std::vector<Partition> partitions = warehouse.catalog().ListPartitions(request.table);
    // A plain scan would give the default partition's name in place of NULL.
    const bool has_default_partition = std::ranges::any_of(partitions, [](const Partition& each) {
      return std::ranges::count(each.values, kDefaultPartitionValue) > 0;
    });
    if (table_.kind == TableKind::kView || IsHBaseTable(table_) || has_default_partition ||
        !request.table_where.empty()) {
      snapshot_.reset();  // The query takes its own.
      hiveql::Query query = TableQuery(request.table, {}, "");
      if (!request.table_where.empty()) {
        query.select->where =
            hiveql::ParseExpressionText({.text = request.table_where, .name = "--table-where"});
      }
      query_.emplace(warehouse, query, request.table.database, RowOrder::kAny);
      return;
    }
    scan_.emplace(warehouse.files(),
                  TableRead{table_, std::move(partitions), AllColumnNames(table_),
                            warehouse.settings().timezone});
  }

  const Table& table() const { return table_; }
  Source& rows() { return query_ ? query_->rows() : *scan_; }
  void Release() { snapshot_.reset(); }

 private:
  std::optional<ReadSnapshot> snapshot_;
  Table table_;
  std::optional<TableScan> scan_;
  std::optional<WarehouseQuery> query_;
};

// MySQL's one thread sets the pace. Where it shares the machine, the table's side should take the
// time that is left over. On Linux this holds for the calling thread, and those that it starts.
void YieldToTheServer() {
  constexpr int kNiceStep = 5;
  std::ignore = nice(kNiceStep);
}

std::pair<RowTally, RowTally> TallyBothSides(Source& source, VerifiedTable& table,
                                             const Comparison& comparison,
                                             const std::string& progress_label) {
  std::atomic<bool> has_failed = false;
  const auto tally = [&](Source& rows, Side side, Source& other) -> std::optional<RowTally> {
    try {
      return TallySide(rows, side, comparison, has_failed,
                       side == Side::kMysql ? progress_label : "");
    } catch (...) {
      if (has_failed.exchange(true)) return std::nullopt;  // It follows from the other's failure.
      other.Abort();
      throw;
    }
  };
  auto of_table = std::async(std::launch::async, InThisJob([&] {
                               YieldToTheServer();
                               std::optional<RowTally> result =
                                   tally(table.rows(), Side::kTable, source);
                               table.Release();
                               return result;
                             }));
  std::optional<RowTally> mysql_tally = tally(source, Side::kMysql, table.rows());
  std::optional<RowTally> table_tally = of_table.get();
  return {std::move(*mysql_tally), std::move(*table_tally)};
}

std::string ComparedPartitionName(const Comparison& comparison, std::string_view bytes) {
  std::vector<std::string> levels;
  const std::size_t first = comparison.columns.size() - comparison.partition_columns.size();
  for (const std::string_view value : SplitComparedValues(bytes)) {
    const Column& column = comparison.partition_columns[levels.size()];
    const std::string text = ShowComparedValue(comparison.columns[first + levels.size()], value)
                                 .text.value_or(std::string(kDefaultPartitionValue));
    // No folder holds MySQL's empty strings, so they must not get the default partition's name.
    levels.push_back(text.empty() ? column.name + '=' : PartitionName({column}, {text}));
  }
  return Join(levels, "/");
}

void ComparePartitions(const Comparison& comparison, RowTally& of_mysql, RowTally& of_table,
                       VerifyReport& report) {
  for (const auto& entry : of_table.partitions) of_mysql.partitions.try_emplace(entry.first);
  for (const auto& [partition, in_mysql] : of_mysql.partitions) {
    const Checksum& in_table = of_table.partitions[partition];
    report.mysql_rows += in_mysql.rows;
    report.table_rows += in_table.rows;
    if (in_mysql == in_table) continue;
    report.differing.push_back(
        {ComparedPartitionName(comparison, partition), in_mysql.rows, in_table.rows});
  }
  std::ranges::sort(report.differing, {}, &DifferingPartition::name);
  if (!comparison.partition_columns.empty()) report.partitions = std::ssize(of_mysql.partitions);
}

void NoteMissingOptions(const VerifyRequest& request, VerifyReport& report) {
  const InputFacts& source = request.source.facts();
  if (source.is_sharded && source.shard_column.empty() && !report.only_in_table.empty()) {
    report.notes.emplace_back("If a column of the table names the shard, give --shard-column.");
  }
  if (source.is_filtered && request.table_where.empty() && report.table_rows > report.mysql_rows) {
    report.notes.emplace_back("--where picks only MySQL's rows; --table-where picks the table's.");
  }
}

}  // namespace

VerifyReport Verify(Warehouse& warehouse, const VerifyRequest& request) {
  ReadPlan plan;
  plan.counts_unfit_values = true;
  if (const std::optional<Table> known = warehouse.catalog().FindTable(request.table))
    plan.shard_column = ShardColumnOf(request.source.facts(), *known);
  const std::unique_ptr<Read> source = request.source.Open(warehouse, plan);
  VerifiedTable table(warehouse, request);
  source->Start({});
  VerifyReport report;
  const Comparison comparison =
      PlanComparison(source->Describe(), table.table(), table.rows().schema(), request,
                     warehouse.settings(), report);
  auto [of_mysql, of_table] =
      TallyBothSides(*source, table, comparison, request.shows_progress ? request.table.table : "");

  ComparePartitions(comparison, of_mysql, of_table, report);
  of_mysql.sketch.Merge(of_table.sketch, -1);
  report.rows = SampleRows(comparison, of_mysql.sketch);
  report.unfit = source->Unfit();
  std::ranges::copy(source->Notes(), std::back_inserter(report.notes));
  std::ranges::copy(table.rows().Notes(), std::back_inserter(report.notes));
  NoteMissingOptions(request, report);
  return report;
}

}  // namespace forage
