#include "transfer/verify/verify.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <tuple>

#include "base/job.h"
#include "base/text.h"
#include "transfer/merge/change_plan.h"
#include "transfer/table/import_plan.h"
#include "transfer/verify/compared_rows.h"
#include "transfer/verify/row_sample.h"
#include "transfer/verify/side_tally.h"
#include "transfer/verify/stored_input.h"
#include "warehouse/table_scan.h"

namespace forage {
namespace {

// A server's one thread sets the pace. Where it shares the machine, the warehouse's side should
// take the time that is left over. On Linux this holds for the calling thread, and those that it
// starts.
void YieldToTheServer() {
  constexpr int kNiceStep = 5;
  std::ignore = nice(kNiceStep);
}

std::pair<RowTally, RowTally> TallyBothSides(Read& source, Read& target,
                                             const Comparison& comparison, const RowChooser& choose,
                                             const std::string& progress_label) {
  std::atomic<bool> has_failed = false;
  const auto tally = [&](Read& rows, Side side, Read& other) -> std::optional<RowTally> {
    try {
      RowTally result = TallySide(rows, side, comparison, choose, has_failed,
                                  side == Side::kSource ? progress_label : "");
      rows.Finish();
      return result;
    } catch (...) {
      if (has_failed.exchange(true)) return std::nullopt;  // It follows from the other's failure.
      other.Abort();
      throw;
    }
  };
  const auto tally_target = [&] {
    if (StoredTableOf(target) != nullptr && StoredTableOf(source) == nullptr) YieldToTheServer();
    return tally(target, Side::kTarget, source);
  };
  auto of_target = std::async(std::launch::async, InThisJob(tally_target));
  std::optional<RowTally> source_tally = tally(source, Side::kSource, target);
  std::optional<RowTally> target_tally = of_target.get();
  return {std::move(*source_tally), std::move(*target_tally)};
}

std::string ComparedPartitionName(const Comparison& comparison, std::string_view bytes) {
  std::vector<std::string> levels;
  const std::size_t first = comparison.columns.size() - comparison.partition_columns.size();
  for (const std::string_view value : SplitComparedValues(bytes)) {
    const Column& column = comparison.partition_columns[levels.size()];
    const std::string text = ShowComparedValue(comparison.columns[first + levels.size()], value)
                                 .text.value_or(std::string(kDefaultPartitionValue));
    // No folder holds an empty string, so the source's must not get the default partition's name.
    levels.push_back(text.empty() ? column.name + '=' : PartitionName({column}, {text}));
  }
  return Join(levels, "/");
}

void ComparePartitions(const Comparison& comparison, RowTally& of_source, RowTally& of_target,
                       VerifyReport& report) {
  for (const auto& entry : of_target.partitions) of_source.partitions.try_emplace(entry.first);
  for (const auto& [partition, in_source] : of_source.partitions) {
    const Checksum& in_target = of_target.partitions[partition];
    report.source_rows += in_source.rows;
    report.target_rows += in_target.rows;
    if (in_source == in_target) continue;
    report.differing.push_back(
        {ComparedPartitionName(comparison, partition), in_source.rows, in_target.rows});
  }
  std::ranges::sort(report.differing, {}, &DifferingPartition::name);
  if (!comparison.partition_columns.empty()) report.partitions = std::ssize(of_source.partitions);
}

ReadPlan PlanOfSide(const Input& input) {
  ReadPlan plan;
  plan.counts_unfit_values = true;
  plan.force = input.facts().infers_types;  // A file with no records is a side with no rows.
  return plan;
}

// The partition columns that the table has from an expression, and so not from its source.
std::vector<std::string> ComputedColumns(const Table& table, const VerifyOptions& options) {
  std::vector<std::string> names = AllColumnNames(table);
  std::erase_if(names, [&](const std::string& name) {
    return ExpressionOf(table, options.partition_by, name).empty();
  });
  return names;
}

}  // namespace

VerifyReport Verify(Warehouse& warehouse, Input& source_input, Input& target_input,
                    const VerifyOptions& options) {
  const InputFacts& source_facts = source_input.facts();
  const InputFacts& target_facts = target_input.facts();
  const std::unique_ptr<Read> target = target_input.Open(warehouse, PlanOfSide(target_input));
  const Table* table = StoredTableOf(*target);
  ReadPlan plan = PlanOfSide(source_input);
  if (table != nullptr) {
    plan.shard_column = ShardColumnOf(source_facts, *table);
    plan.target.computed_columns = ComputedColumns(*table, options);
  }
  const std::unique_ptr<Read> source = source_input.Open(warehouse, plan);

  // A side that has no types of its own is read in the other's, as an import would read it.
  const bool target_leads = !target_facts.infers_types;
  Read& leader = target_leads ? *target : *source;
  leader.Start({});
  Schema wanted = target_leads || !source_facts.infers_types ? leader.schema() : Schema();
  std::erase_if(wanted, [&](const Column& column) {
    return HasName(plan.target.computed_columns, column.name);
  });
  (target_leads ? *source : *target).Start(wanted);

  const RowChooser choose = options.choose_rows ? options.choose_rows() : RowChooser();

  VerifyReport report;
  const Comparison comparison =
      PlanComparison({source_facts, source->Describe()}, {target_facts, target->Describe()}, table,
                     options, warehouse.settings(), report);
  const std::string label = table != nullptr ? table->name.table : target_facts.name;
  auto [of_source, of_target] =
      TallyBothSides(*source, *target, comparison, choose, options.shows_progress ? label : "");

  ComparePartitions(comparison, of_source, of_target, report);
  of_source.sketch.Merge(of_target.sketch, -1);
  report.rows = SampleRows(comparison, of_source.sketch);
  report.unfit_in_source = source->Unfit();
  report.unfit_in_target = target->Unfit();
  std::ranges::copy(source->Notes(), std::back_inserter(report.notes));
  std::ranges::copy(target->Notes(), std::back_inserter(report.notes));
  if (source_facts.is_sharded && source_facts.shard_column.empty() &&
      !report.only_in_target.empty()) {
    report.notes.emplace_back("If a column of the table names the shard, give --shard-column.");
  }
  return report;
}

}  // namespace forage
