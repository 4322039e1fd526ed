#include "iceberg/table/store/iceberg_report.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/write/table_update.h"

namespace forage::iceberg {
namespace {

PartitionReport PartitionOf(const Metadata& metadata, const DataFile& file) {
  PartitionReport partition;
  std::vector<std::string> levels;
  for (std::size_t i = 0; const PartitionField& field : metadata.SpecWithId(file.spec_id).fields) {
    const Value& value = file.partition[i++];
    const Field* source = metadata.FindField(field.source_id);
    if (field.transform.kind == Transform::Kind::kVoid || source == nullptr) continue;
    const bool is_column = field.transform.kind == Transform::Kind::kIdentity;
    partition.values.push_back(IsNull(value) ? std::string(kDefaultPartitionValue)
                                             : field.transform.Text(value, source->type));
    // Hive's names take the empty string for NULL.
    const std::string& text = partition.values.back();
    levels.push_back(EscapePathName(ToLower(is_column ? source->name : field.name)) + '=' +
                     (text.empty() ? text : EscapePathName(text)));
  }
  partition.name = Join(levels, "/");
  return partition;
}

void AddFile(const FileTask& task, std::optional<std::int64_t> rows, FolderContents& contents) {
  contents.rows = rows && (contents.rows || contents.files == 0)
                      ? std::optional(contents.rows.value_or(0) + *rows)
                      : std::nullopt;
  ++contents.files;
  contents.bytes += task.file.size_bytes;
}

std::vector<TableFact> FactsOf(const Table& table, const Metadata& metadata) {
  std::vector<TableFact> facts = {
      {kMetadataLocationProperty, "Metadata", MetadataLocationOf(table)}};
  if (const Snapshot* snapshot = metadata.CurrentSnapshot())
    facts.push_back({"snapshot_id", "Snapshot", std::to_string(snapshot->id)});
  if (!table.partitioning.empty())
    facts.push_back({"partitioned_by", "Partitioned by", PartitioningText(table.partitioning)});
  return facts;
}

}  // namespace

TableReport InspectIcebergTable(Warehouse& warehouse, const Table& table) {
  CheckMetadataWasRead(table);
  const FileIo io = FileIoOf(warehouse.files(), warehouse.catalog());
  const std::shared_ptr<const Metadata> metadata = io.ReadMetadata(MetadataLocationOf(table));
  const Snapshot* snapshot = metadata->CurrentSnapshot();
  TableReport report{.table = table, .total = {.rows = 0}};
  report.facts = FactsOf(table, *metadata);
  if (snapshot != nullptr) report.total.modified_seconds = snapshot->timestamp_ms / 1000;

  const TableReader reader(io, *metadata, metadata->schema(), "UTC");
  std::map<std::string, PartitionReport> partitions;
  for (const FileTask& task : PlanScan(io, *metadata, snapshot).tasks) {
    std::optional<std::int64_t> rows;
    if (std::ranges::count(task.deletes, Content::kEqualityDeletes, &DataFile::content) == 0)
      rows =
          task.file.rows - static_cast<std::int64_t>(reader.DeletedPositions(task).cardinality());
    AddFile(task, rows, report.total);
    PartitionReport partition = PartitionOf(*metadata, task.file);
    if (partition.values.empty() || rows == 0) continue;
    partition.location = table.location;
    AddFile(task, rows, partitions.try_emplace(partition.name, partition).first->second.contents);
  }
  for (auto& entry : partitions) report.partitions.push_back(std::move(entry.second));
  return report;
}

}  // namespace forage::iceberg
