#include "engine/input_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/iceberg_table.h"

namespace forage::engine {
namespace {

// A smaller file has too few row groups to skip.
constexpr std::int64_t kSkippedFileBytesMin = 1 << 20;

// Any of these may keep DuckDB from reading a Parquet table itself.
std::vector<std::size_t> TimestampsAndNested(const hiveql::QueryScan& scan) {
  std::vector<std::size_t> found;
  for (const std::size_t column : scan.used_columns) {
    if (column >= scan.table.columns.size()) break;
    const HiveType& type = scan.table.columns[column].type;
    if (type.IsNested() || type.kind == TypeKind::kTimestamp) found.push_back(column);
  }
  return found;
}

bool MayShare(const hiveql::QueryScan& scan) {
  return (IsNativeTable(scan.table) || IsIceberg(scan.table)) && !scan.sample &&
         !scan.uses_file_name && !scan.uses_row_position;
}

// The formats tell an Iceberg table's versions apart.
bool AreAlike(const hiveql::QueryScan& a, const hiveql::QueryScan& b) {
  if (a.relation == b.relation) return true;
  return a.table.name == b.table.name && a.table.format == b.table.format && MayShare(a) &&
         MayShare(b) && TimestampsAndNested(a) == TimestampsAndNested(b);
}

}  // namespace

bool SkipsByBounds(const QueryInput& input, const FileSystem& files) {
  if (IsIceberg(input.table())) return input.rows().SplitCount() > 1;
  return std::ranges::any_of(input.rows().PlainFiles(), [&](const ScanFile& file) {
    return file.info.size_bytes >= kSkippedFileBytesMin &&
           (file.format == FileFormat::kOrc ||
            (file.format == FileFormat::kParquet && !files.IsOnMachine(file.info.path)));
  });
}

InputPool::InputPool(const Settings& settings, FileSystem& files, Catalog& catalog,
                     const std::vector<hiveql::QueryScan>& scans)
    : settings_(settings), files_(files), catalog_(catalog), scans_(scans) {}

const PartitionList& InputPool::AllPartitions(const Table& table) {
  const auto [entry, is_new] = all_partitions_.try_emplace(table.name);
  if (is_new) entry->second = catalog_.ListPartitionValues(table.name);
  return entry->second;
}

QueryInput& InputPool::Open(const hiveql::QueryScan& scan, const PartitionList& partitions) {
  std::vector<const hiveql::QueryScan*> alike;
  std::set<std::size_t> columns;
  for (const hiveql::QueryScan& other : scans_) {
    if (!AreAlike(scan, other)) continue;
    alike.push_back(&other);
    columns.insert(other.used_columns.begin(), other.used_columns.end());
  }
  hiveql::QueryScan shared = *alike.front();
  shared.used_columns.assign(columns.begin(), columns.end());
  if (alike.size() > 1 && IsNativeTable(scan.table)) {
    // Tests that can skip nothing must not keep the scans apart.
    shared.row_predicate = {};
    QueryInput& whole = OpenOnce(shared, partitions);
    if (!SkipsByBounds(whole, files_)) return whole;
  }
  shared.row_predicate = scan.row_predicate;
  return OpenOnce(std::move(shared), partitions);
}

QueryInput& InputPool::OpenOnce(hiveql::QueryScan scan, const PartitionList& partitions) {
  std::tuple key(scan.relation, scan.row_predicate.ToSql(), partitions);
  if (const auto found = inputs_.find(key); found != inputs_.end()) return found->second;
  scan.relation = fmt::format("input_{}", inputs_.size());
  std::vector<Partition> listed;
  if (!partitions.empty()) {
    const bool is_whole = partitions.size() == AllPartitions(scan.table).size();
    listed = is_whole ? catalog_.ListPartitions(scan.table.name)
                      : catalog_.FindPartitions(scan.table.name, partitions);
  }
  return inputs_
      .try_emplace(std::move(key), settings_, files_, catalog_, std::move(scan), std::move(listed))
      .first->second;
}

std::vector<QueryInput> InputPool::UsedInputs() && {
  std::vector<QueryInput> used;
  for (auto& [key, input] : inputs_) {
    if (!input.uses().empty()) used.push_back(std::move(input));
  }
  return used;
}

}  // namespace forage::engine
