#include "engine/input_pool.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "catalog/iceberg_table.h"

namespace forage::engine {
namespace {

// A smaller file has too few row groups to skip.
constexpr std::int64_t kSkippedFileBytesMin = 1 << 20;

// Scans with the same key may share an input, which has the columns of them all.
std::string SharingKey(const hiveql::QueryScan& scan) {
  const Table& table = scan.table;
  if (!(IsNativeTable(table) || IsIceberg(table)) || scan.sample || scan.uses_file_name ||
      scan.uses_row_position) {
    return scan.relation;
  }
  // Each column that DuckDB may read from Parquet is checked first, even if no scan reads it there.
  const bool has_parquet =
      IsIceberg(table) ||
      table.format.input_format == StorageFormat::Of(FileFormat::kParquet).input_format;
  // FROM may set a table's properties, and the SerDe's tell an Iceberg table's versions apart.
  return fmt::format(
      "{} {} {} {} {}", table.name.ToString(), table.properties, table.format.serde_properties,
      has_parquet ? scan.used_columns : std::vector<std::size_t>(), scan.partition_predicate);
}

}  // namespace

bool SkipsByBounds(const QueryInput& input) {
  if (IsIceberg(input.table())) return input.rows().SplitCount() > 1;
  return std::ranges::any_of(input.rows().PlainFiles(), [&](const ScanFile& file) {
    return file.format == FileFormat::kOrc && file.info.size_bytes >= kSkippedFileBytesMin;
  });
}

InputPool::InputPool(const Settings& settings, FileSystem& files, Catalog& catalog,
                     const std::vector<hiveql::QueryScan>& scans)
    : settings_(settings), files_(files), catalog_(catalog) {
  for (const hiveql::QueryScan& scan : scans) {
    Group& group = groups_[SharingKey(scan)];
    ++group.scan_count;
    group.columns.insert(scan.used_columns.begin(), scan.used_columns.end());
  }
}

const PartitionList& InputPool::AllPartitions(const Table& table) {
  const auto [entry, is_new] = all_partitions_.try_emplace(table.name);
  if (is_new) entry->second = catalog_.ListPartitionValues(table.name);
  return entry->second;
}

QueryInput& InputPool::Open(const hiveql::QueryScan& scan, const PartitionList& partitions) {
  Group& group = groups_.at(SharingKey(scan));
  hiveql::QueryScan shared = scan;
  shared.used_columns.assign(group.columns.begin(), group.columns.end());
  if (group.scan_count > 1 && IsNativeTable(scan.table)) {
    // Tests that can skip nothing must not keep the scans apart.
    shared.row_predicate = {};
    QueryInput& whole = OpenOnce(group, shared, partitions);
    if (!SkipsByBounds(whole)) return whole;
  }
  shared.row_predicate = scan.row_predicate;
  return OpenOnce(group, std::move(shared), partitions);
}

QueryInput& InputPool::OpenOnce(Group& group, hiveql::QueryScan scan,
                                const PartitionList& partitions) {
  QueryInput*& input = group.inputs[{scan.row_predicate.ToSql(), partitions}];
  if (input != nullptr) return *input;
  scan.relation = fmt::format("input_{}", inputs_.size());
  std::vector<Partition> listed;
  if (!partitions.empty()) {
    const bool is_whole = partitions.size() == AllPartitions(scan.table).size();
    listed = is_whole ? catalog_.ListPartitions(scan.table.name)
                      : catalog_.FindPartitions(scan.table.name, partitions);
  }
  input = &inputs_.emplace_back(settings_, files_, catalog_, std::move(scan), std::move(listed));
  return *input;
}

std::vector<QueryInput> InputPool::UsedInputs() && {
  std::vector<QueryInput> used;
  for (QueryInput& input : inputs_) {
    if (!input.uses().empty()) used.push_back(std::move(input));
  }
  return used;
}

}  // namespace forage::engine
