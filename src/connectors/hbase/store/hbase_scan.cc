#include "connectors/hbase/store/hbase_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "connectors/hbase/cells/row_decoder.h"
#include "connectors/hbase/scanner.h"
#include "connectors/hbase/store/key_ranges.h"
#include "connectors/hbase/store/mapped_table.h"
#include "hiveql/analysis/translator.h"

namespace forage::hbase {
namespace {

std::vector<ScanColumn> CellsOfColumns(const ColumnMapping& mapping,
                                       const std::vector<std::size_t>& columns) {
  std::vector<ScanColumn> cells;
  for (const std::size_t index : columns) {
    const MappedColumn& column = mapping.columns[index];
    if (column.role == ColumnRole::kCell) cells.push_back({column.family, column.qualifier});
    if (column.role == ColumnRole::kFamily) cells.push_back({column.family});
  }
  return cells;
}

ScanRequest ScanOfColumns(const ColumnMapping& mapping, const std::vector<std::size_t>& columns) {
  std::vector<std::size_t> all(mapping.columns.size());
  std::iota(all.begin(), all.end(), 0);
  // Asking only for the wanted columns would lose the rows in which those are all NULL.
  ScanRequest request{.columns = CellsOfColumns(mapping, all)};
  const bool needs_every_cell = std::ranges::any_of(columns, [&](std::size_t index) {
    return mapping.columns[index].role == ColumnRole::kTimestamp;
  });
  if (needs_every_cell) return request;
  std::vector<ScanColumn> wanted = CellsOfColumns(mapping, columns);
  request.keys_only = wanted.empty();
  if (!wanted.empty() && wanted.size() < request.columns.size()) request.wanted = std::move(wanted);
  return request;
}

class HBaseRowReader : public BatchReader {
 public:
  HBaseRowReader(Client& client, ScanRequest request, const ColumnMapping& mapping,
                 const std::vector<std::size_t>& columns, std::atomic<bool>& met_invalid_text)
      : scanner_(client, std::move(request)), decoder_(mapping, columns, &met_invalid_text) {}

  Batch Next() override {
    const std::span<const ScannedRow> rows = scanner_.Next();
    if (rows.empty()) return nullptr;
    for (const ScannedRow& row : rows) {
      cells_.clear();
      for (const ScannedCell& cell : row.cells) {
        cells_.push_back({cell.family, cell.qualifier, cell.value, cell.timestamp_milliseconds});
      }
      decoder_.Append(row.key, cells_);
    }
    return decoder_.Finish();
  }

 private:
  Scanner scanner_;
  RowDecoder decoder_;
  std::vector<CellView> cells_;
};

}  // namespace

HBaseScan::HBaseScan(const Settings& settings, const hiveql::QueryScan& scan)
    : client_(settings),
      name_(TableName::Parse(HBaseNameOf(scan.table))),
      mapping_(MappingOf(scan.table)),
      used_columns_(scan.used_columns),
      ranges_(KeyRangesOf(scan.row_predicate, mapping_)) {
  CheckHBaseCluster(scan.table, settings);
  if (scan.uses_file_name) throw UnsupportedByHandler(scan.table, "INPUT__FILE__NAME");
  if (scan.uses_row_position) throw UnsupportedByHandler(scan.table, "ROW__POSITION");
  splits_ = Intersection(ranges_, client_.Regions(name_));
}

std::unique_ptr<BatchReader> HBaseScan::OpenSplit(std::size_t index,
                                                  const std::vector<std::size_t>& columns) {
  std::vector<std::size_t> wanted;
  wanted.reserve(columns.size());
  for (const std::size_t column : columns) wanted.push_back(used_columns_[column]);
  ScanRequest request = ScanOfColumns(mapping_, wanted);
  request.table = name_;
  request.keys = splits_[index];
  return std::make_unique<HBaseRowReader>(client_, std::move(request), mapping_, wanted,
                                          met_invalid_text_);
}

// HBase keeps no count, and its tables tend to be the large side of a join.
std::optional<std::int64_t> HBaseScan::EstimatedRows() const { return 10'000'000; }

std::vector<std::string> HBaseScan::Notes() const {
  if (!met_invalid_text_) return {};
  return {
      fmt::format("HBase's {} holds text that is not UTF-8, which was read as U+FFFD; to get its "
                  "bytes, declare the column BINARY and map it with #b",
                  name_.ToString())};
}

std::string HBaseScan::Description() const {
  const bool is_whole = ranges_ == std::vector<KeyRange>(1);
  return fmt::format("{} of HBase's {}, in {}",
                     is_whole ? "all keys" : Counted(std::ssize(ranges_), "key range"),
                     name_.ToString(), Counted(std::ssize(splits_), "scan"));
}

}  // namespace forage::hbase
