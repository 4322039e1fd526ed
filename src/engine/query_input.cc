#include "engine/query_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "engine/direct_parquet.h"
#include "engine/input_checks.h"
#include "engine/input_pool.h"
#include "engine/skipping/scan_filter.h"
#include "hiveql/analysis/stages.h"
#include "warehouse/direct_read.h"

namespace forage::engine {

QueryInput::QueryInput(const Settings& settings, FileSystem& files, Catalog& catalog,
                       hiveql::QueryScan scan, std::vector<Partition> partitions)
    : settings_(settings),
      files_(files),
      scan_(std::move(scan)),
      rows_(StoreOf(scan_.table).OpenScan(settings, files, catalog, scan_, std::move(partitions))) {
  const Schema columns = AllColumns(scan_.table);
  for (const std::size_t index : scan_.used_columns) {
    schema_.push_back({hiveql::PositionalName(index), columns[index].type});
    column_names_.push_back(columns[index].name);
  }
  if (scan_.uses_file_name)
    schema_.push_back({std::string(hiveql::kFileNameColumn), {TypeKind::kString}});
  if (scan_.uses_row_position)
    schema_.push_back({std::string(hiveql::kRowPositionColumn), {TypeKind::kBigInt}});
  // Other kinds of table apply the predicate when they plan the scan.
  if (IsNativeTable(scan_.table) && SkipsByBounds(*this)) {
    if (const auto filter = BoundsFilterOf(settings, scan_)) rows_->SkipBy(*filter);
  }
}

std::int64_t QueryInput::ReadCost() const {
  const std::int64_t column_bytes =
      rows_->SizeBytes().value_or(0) / std::max<std::int64_t>(std::ssize(scan_.table.columns), 1);
  const auto is_stored = [&](std::size_t column) { return column < scan_.table.columns.size(); };
  return static_cast<std::int64_t>(rows_->SplitCount()) * kFileReadCost +
         column_bytes * std::ranges::count_if(scan_.used_columns, is_stored);
}

void QueryInput::KeepBatches(const std::shared_ptr<CacheRoom>& room) {
  if (!cache_ && ReadCost() < *room)
    cache_ = std::make_unique<BatchCache>(*rows_, schema_.size(), room);
}

void QueryInput::CheckParquet(std::int64_t bytes_max) {
  if (rows_->SizeBytes().value_or(0) > bytes_max || std::exchange(is_checked_, true)) return;
  if (const DirectRead* direct = rows_->PlanDirectRead()) {
    CheckParquetFiles(direct->files, direct->stored_columns, files_);
  } else {
    CheckParquetFiles(rows_->PlainFiles(), column_names_, files_);
  }
}

void QueryInput::ChooseReader(bool may_read_directly) {
  direct_select_.reset();
  pins_.reset();
  direct_read_ = may_read_directly ? rows_->PlanDirectRead() : nullptr;
  if (direct_read_ != nullptr) direct_select_ = direct_read_->select;
  const std::vector<ScanFile>& files = rows_->PlainFiles();
  if (may_read_directly && AreLocalParquet(files, files_)) {
    auto pins = std::make_unique<PinnedFiles>(files_, files.size(), SpillParent(settings_));
    direct_select_ = DirectParquetSelect(scan_, files, *pins);
    if (direct_select_) pins_ = std::move(pins);
  }
  if (direct_select_) cache_.reset();
}

bool QueryInput::MayBeNarrow() const {
  return IsReadDirectly() || std::ranges::none_of(scan_.used_columns, [&](std::size_t column) {
           return hiveql::MayBeNarrow(scan_.table, column);
         });
}

void QueryInput::DefineIn(DuckDb& duckdb, bool is_narrow, bool has_other_inputs) {
  if (direct_read_ != nullptr) duckdb.DefineFilter(*direct_read_);
  std::string select;
  if (direct_select_) {
    select = is_narrow ? *direct_select_ : WidenedSelect(scan_, *direct_select_);
  } else {
    Relation relation{.schema = schema_,
                      .split_count = rows_->SplitCount(),
                      .open = std::bind_front(&StoreScan::OpenSplit, rows_.get())};
    if (cache_) relation.open = std::bind_front(&BatchCache::OpenSplit, cache_.get());
    // Only the order of joins depends on it. A MERGE may join its table with VALUES.
    if (has_other_inputs || uses_.size() > 1 || scan_.uses_row_position)
      relation.estimated_rows = rows_->EstimatedRows();
    select = duckdb.DefineRelation(scan_.relation, std::move(relation));
  }
  for (const Use& use : uses_) duckdb.DefineView(use.relation, select);
}

std::string QueryInput::WithOwnNames(std::string message) const {
  if (pins_) return pins_->WithOwnName(std::move(message));
  return direct_read_ != nullptr ? direct_read_->with_own_name(message) : message;
}

std::string QueryInput::Description(const Use& use) const {
  return fmt::format("{} reads {}: {}{}{}", use.relation, scan_.table.name.ToString(),
                     rows_->Description(),
                     use.key_tables.empty() ? "" : ", pruned by " + Join(use.key_tables, " and "),
                     IsReadDirectly() ? ", with DuckDB's Parquet reader" : "");
}

std::vector<std::string> DescribeInputs(const std::vector<QueryInput>& inputs) {
  std::map<std::size_t, std::string> by_number;
  for (const QueryInput& input : inputs) {
    for (const QueryInput::Use& use : input.uses())
      by_number[hiveql::ScanNumber(use.relation)] = input.Description(use);
  }
  const auto lines = std::views::values(by_number);
  return {lines.begin(), lines.end()};
}

}  // namespace forage::engine
