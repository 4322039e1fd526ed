#include "engine/hbase_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "catalog/hbase_table.h"
#include "connectors/hbase/cells/row_decoder.h"
#include "connectors/hbase/scanner.h"
#include "engine/key_ranges.h"

namespace forage {
namespace {

std::vector<hbase::ScanColumn> CellsOfColumns(const hbase::ColumnMapping& mapping,
                                              const std::vector<std::size_t>& columns) {
  std::vector<hbase::ScanColumn> cells;
  for (const std::size_t index : columns) {
    const hbase::MappedColumn& column = mapping.columns[index];
    if (column.role == hbase::ColumnRole::kCell) cells.push_back({column.family, column.qualifier});
    if (column.role == hbase::ColumnRole::kFamily) cells.push_back({column.family});
  }
  return cells;
}

hbase::ScanRequest ScanOfColumns(const hbase::ColumnMapping& mapping,
                                 const std::vector<std::size_t>& columns) {
  std::vector<std::size_t> all(mapping.columns.size());
  std::iota(all.begin(), all.end(), 0);
  // Asking only for the wanted columns would lose the rows in which those are all NULL.
  hbase::ScanRequest request{.columns = CellsOfColumns(mapping, all)};
  const bool needs_every_cell = std::ranges::any_of(columns, [&](std::size_t index) {
    return mapping.columns[index].role == hbase::ColumnRole::kTimestamp;
  });
  if (needs_every_cell) return request;
  std::vector<hbase::ScanColumn> wanted = CellsOfColumns(mapping, columns);
  request.keys_only = wanted.empty();
  if (!wanted.empty() && wanted.size() < request.columns.size()) request.wanted = std::move(wanted);
  return request;
}

class HBaseRowReader : public BatchReader {
 public:
  HBaseRowReader(hbase::Client& client, hbase::ScanRequest request,
                 const hbase::ColumnMapping& mapping, const std::vector<std::size_t>& columns,
                 std::atomic<bool>& met_invalid_text)
      : scanner_(client, std::move(request)), decoder_(mapping, columns, &met_invalid_text) {}

  Batch Next() override {
    const std::span<const hbase::ScannedRow> rows = scanner_.Next();
    if (rows.empty()) return nullptr;
    for (const hbase::ScannedRow& row : rows) {
      cells_.clear();
      for (const hbase::ScannedCell& cell : row.cells) {
        cells_.push_back({cell.family, cell.qualifier, cell.value, cell.timestamp_milliseconds});
      }
      decoder_.Append(row.key, cells_);
    }
    return decoder_.Finish();
  }

 private:
  hbase::Scanner scanner_;
  hbase::RowDecoder decoder_;
  std::vector<hbase::CellView> cells_;
};

}  // namespace

hbase::ColumnMapping MappingOf(const Table& table) {
  try {
    return hbase::ParseMapping(table.columns, EffectiveProperties(table.format, table.properties));
  } catch (const Error& error) {
    error.ThrowAt(ShownName(table.name));
  }
}

void CheckHBaseCluster(const Table& table, const Settings& settings) {
  const auto quorum =
      FindProperty(EffectiveProperties(table.format, table.properties), "hbase.zookeeper.quorum");
  if (!quorum) return;
  const auto host_of = [](std::string_view server) {
    return ToLower(Trim(server.substr(0, server.find_first_of(":?/"))));
  };
  for (const std::string& used : Split(ReplaceAll(settings.hbase, "hbase://", ""), ',')) {
    for (const std::string& named : Split(*quorum, ',')) {
      if (host_of(used) == host_of(named)) return;
    }
  }
  throw Error({ShownName(table.name),
               fmt::format("its hbase.zookeeper.quorum is {}, which is not the HBase in use",
                           Quoted(*quorum)),
               "first SET hbase.zookeeper.quorum to the same, or remove the property"});
}

HBaseScan::HBaseScan(const Settings& settings, const hiveql::QueryScan& scan)
    : client_(settings),
      name_(hbase::TableName::Parse(HBaseNameOf(scan.table))),
      mapping_(MappingOf(scan.table)),
      used_columns_(scan.used_columns),
      ranges_(engine::KeyRangesOf(scan.row_predicate, mapping_)) {
  CheckHBaseCluster(scan.table, settings);
  if (scan.uses_file_name) RefuseHBaseTable(scan.table, "INPUT__FILE__NAME");
  splits_ = engine::Intersection(ranges_, client_.Regions(name_));
}

std::unique_ptr<BatchReader> HBaseScan::OpenSplit(std::size_t index,
                                                  const std::vector<std::size_t>& columns) {
  std::vector<std::size_t> wanted;
  wanted.reserve(columns.size());
  for (const std::size_t column : columns) wanted.push_back(used_columns_[column]);
  hbase::ScanRequest request = ScanOfColumns(mapping_, wanted);
  request.table = name_;
  request.keys = splits_[index];
  return std::make_unique<HBaseRowReader>(client_, std::move(request), mapping_, wanted,
                                          met_invalid_text_);
}

std::vector<std::string> HBaseScan::Notes() const {
  if (!met_invalid_text_) return {};
  return {
      fmt::format("HBase's {} holds text that is not UTF-8, which was read as U+FFFD; to get its "
                  "bytes, declare the column BINARY and map it with #b",
                  name_.ToString())};
}

std::string HBaseScan::Description() const {
  const bool is_whole = ranges_ == std::vector<hbase::KeyRange>(1);
  return fmt::format("{} of HBase's {}, in {}",
                     is_whole ? "all keys" : Counted(std::ssize(ranges_), "key range"),
                     name_.ToString(), Counted(std::ssize(splits_), "scan"));
}

}  // namespace forage
