#include "iceberg/table/scan/metadata_tables.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "engine/relation.h"
#include "hiveql/analysis/translator.h"
#include "iceberg/table/scan/field_binder.h"
#include "types/arrow_form.h"

namespace forage::iceberg {
namespace {

// The fields of all of a table's specs, by id.
using PartitionFields = std::map<int, std::pair<std::string, Type>>;

PartitionFields PartitionFieldsOf(const Metadata& metadata) {
  PartitionFields fields;
  for (const PartitionSpec& spec : metadata.specs) {
    const std::vector<Type> types = metadata.PartitionTypes(spec);
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (spec.fields[i].transform.kind == Transform::Kind::kVoid) continue;
      fields[spec.fields[i].id] = {ToLower(spec.fields[i].name), types[i]};
    }
  }
  return fields;
}

// Builds a metadata table, a value at a time from left to right.
class MetadataRows {
 public:
  MetadataRows(const Schema& schema, const Metadata& metadata, std::string timezone)
      : builder_(schema),
        metadata_(metadata),
        partition_fields_(PartitionFieldsOf(metadata)),
        timezone_(std::move(timezone)) {}

  const Metadata& metadata() const { return metadata_; }

  MetadataRows& Number(std::optional<std::int64_t> number) {
    AppendNumber(number, NextColumn());
    return *this;
  }
  MetadataRows& Text(const std::optional<std::string>& text) {
    AppendText(text, NextColumn());
    return *this;
  }
  MetadataRows& Time(std::int64_t millis) {
    constexpr std::int64_t kMillisMax = INT64_MAX / 1000;
    AppenderOf(std::clamp(millis, -kMillisMax, kMillisMax) * 1000, {Kind::kTimestampTz},
               timezone_)(NextColumn());
    return *this;
  }
  MetadataRows& Numbers(const auto& numbers) {
    ColumnBuilder& column = NextColumn();
    for (const auto number : numbers) AppendNumber(number, column.children()[0]);
    numbers.empty() ? column.AppendNull() : column.EndValue();
    return *this;
  }
  MetadataRows& Texts(const Properties& texts) {
    ColumnBuilder& column = NextColumn();
    for (const auto& [key, value] : texts) {
      AppendText(key, column.children()[0]);
      AppendText(value, column.children()[1]);
    }
    column.EndValue();
    return *this;
  }
  template <typename Held>
  MetadataRows& Metrics(const DataFile& file, std::optional<Held> ColumnMetrics::* member) {
    ColumnBuilder& column = NextColumn();
    for (const ColumnMetrics& metrics : file.metrics) {
      if (!(metrics.*member)) continue;
      AppendNumber(metrics.field_id, column.children()[0]);
      if constexpr (std::is_same_v<Held, std::string>) {
        column.children()[1].AppendBytes(*(metrics.*member));
      } else {
        AppendNumber(metrics.*member, column.children()[1]);
      }
    }
    column.EndValue();
    return *this;
  }
  // A table that was never partitioned has no such column.
  MetadataRows& Partition(int spec_id, const PartitionTuple& partition) {
    if (partition_fields_.empty()) return *this;
    ColumnBuilder& column = NextColumn();
    const std::vector<PartitionField>& own = metadata_.SpecWithId(spec_id).fields;
    std::size_t child = 0;
    for (const auto& [id, field] : partition_fields_) {
      const auto found = std::ranges::find(own, id, &PartitionField::id);
      AppenderOf(found == own.end() ? Value() : partition.at(found - own.begin()), field.second,
                 timezone_)(column.children()[child++]);
    }
    column.EndValue();
    return *this;
  }

  void EndRow() {
    constexpr std::int64_t kBatchRows = 1024;
    next_column_ = 0;
    if (++row_count_ == kBatchRows)
      batches_.push_back(builder_.Finish(std::exchange(row_count_, 0)));
  }

  std::vector<Batch> Finish() {
    batches_.push_back(builder_.Finish(row_count_));
    return std::move(batches_);
  }

 private:
  ColumnBuilder& NextColumn() { return builder_.columns().at(next_column_++); }

  static void AppendNumber(std::optional<std::int64_t> number, ColumnBuilder& column) {
    const TypeKind kind = column.type().kind;
    if (!number) return column.AppendNull();
    if (kind == TypeKind::kBoolean) return column.AppendBoolean(*number != 0);
    kind == TypeKind::kInt ? column.Append(static_cast<std::int32_t>(*number))
                           : column.Append(*number);
  }

  static void AppendText(const std::optional<std::string>& text, ColumnBuilder& column) {
    AppenderOf(text ? Value(*text) : Value(), {Kind::kString}, "")(column);
  }

  BatchBuilder builder_;
  const Metadata& metadata_;
  PartitionFields partition_fields_;
  std::string timezone_;
  std::size_t next_column_ = 0;
  std::int64_t row_count_ = 0;
  std::vector<Batch> batches_;
};

void ListSnapshots(const FileIo& /*io*/, MetadataRows& rows) {
  for (const Snapshot& snapshot : rows.metadata().snapshots) {
    Properties summary = snapshot.summary;
    summary.erase("operation");
    rows.Time(snapshot.timestamp_ms).Number(snapshot.id).Number(snapshot.parent_id);
    rows.Text(FindProperty(snapshot.summary, "operation")).Text(snapshot.manifest_list);
    rows.Texts(summary).EndRow();
  }
}

void ListHistory(const FileIo& /*io*/, MetadataRows& rows) {
  const Metadata& metadata = rows.metadata();
  std::vector<const Snapshot*> ancestors = metadata.Ancestry(metadata.CurrentSnapshot());
  std::ranges::sort(ancestors);
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    const Snapshot* snapshot = metadata.FindSnapshot(entry.snapshot_id);
    if (snapshot == nullptr) continue;
    rows.Time(entry.timestamp_ms).Number(snapshot->id).Number(snapshot->parent_id);
    rows.Number(std::ranges::binary_search(ancestors, snapshot) ? 1 : 0).EndRow();
  }
}

void ListRefs(const FileIo& /*io*/, MetadataRows& rows) {
  for (const auto& [name, ref] : rows.metadata().refs) {
    rows.Text(name).Text(ref.is_tag ? "TAG" : "BRANCH").Number(ref.snapshot_id);
    rows.Number(ref.max_ref_age_ms).Number(ref.min_snapshots_to_keep);
    rows.Number(ref.max_snapshot_age_ms).EndRow();
  }
}

void ForEachLiveFile(const FileIo& io, const Metadata& metadata, const ManifestRead& read,
                     const std::function<void(const DataFile&)>& take) {
  if (metadata.CurrentSnapshot() == nullptr) return;
  for (const ManifestFile& manifest : io.ReadManifestList(*metadata.CurrentSnapshot())) {
    io.ReadManifest(manifest, metadata, read, [&](ManifestEntry&& entry) { take(entry.file); });
  }
}

void ListFiles(const FileIo& io, MetadataRows& rows) {
  ForEachLiveFile(io, rows.metadata(), {}, [&](const DataFile& file) {
    rows.Number(static_cast<int>(file.content)).Text(file.path).Text(file.format);
    rows.Number(file.spec_id).Partition(file.spec_id, file.partition);
    rows.Number(file.rows).Number(file.size_bytes);
    rows.Metrics(file, &ColumnMetrics::size_bytes).Metrics(file, &ColumnMetrics::value_count);
    rows.Metrics(file, &ColumnMetrics::null_count).Metrics(file, &ColumnMetrics::nan_count);
    rows.Metrics(file, &ColumnMetrics::lower_bound).Metrics(file, &ColumnMetrics::upper_bound);
    rows.Numbers(file.split_offsets).Numbers(file.equality_ids).Number(file.sort_order_id).EndRow();
  });
}

void ListPartitions(const FileIo& io, MetadataRows& rows) {
  struct Totals {
    std::int64_t rows = 0;
    std::int64_t files = 0;
    std::int64_t bytes = 0;
  };
  // The array is by Content.
  std::map<int, std::map<PartitionTuple, std::array<Totals, 3>, TupleLess>> by_spec;
  const std::vector<int> no_fields;
  ForEachLiveFile(io, rows.metadata(), {.metric_field_ids = &no_fields}, [&](const DataFile& file) {
    Totals& totals = by_spec[file.spec_id][file.partition].at(static_cast<int>(file.content));
    totals = {totals.rows + file.rows, totals.files + 1, totals.bytes + file.size_bytes};
  });
  for (const auto& [spec_id, partitions] : by_spec) {
    for (const auto& [partition, totals] : partitions) {
      const auto& [data, by_position, by_equality] = totals;
      rows.Partition(spec_id, partition).Number(spec_id);
      rows.Number(data.rows).Number(data.files).Number(data.bytes);
      rows.Number(by_position.rows).Number(by_position.files);
      rows.Number(by_equality.rows).Number(by_equality.files).EndRow();
    }
  }
}

struct MetadataTable {
  std::string_view name;
  // As the fields of a struct. The type of `partition` follows from the specs.
  std::string_view columns;
  void (*list)(const FileIo& io, MetadataRows& rows);
};

constexpr auto kMetadataTables = std::to_array<MetadataTable>({
    {"snapshots",
     "committed_at:timestamp,snapshot_id:bigint,parent_id:bigint,operation:string,"
     "manifest_list:string,summary:map<string,string>",
     ListSnapshots},
    {"history",
     "made_current_at:timestamp,snapshot_id:bigint,parent_id:bigint,is_current_ancestor:boolean",
     ListHistory},
    {"refs",
     "name:string,type:string,snapshot_id:bigint,max_reference_age_in_ms:bigint,"
     "min_snapshots_to_keep:int,max_snapshot_age_in_ms:bigint",
     ListRefs},
    {"files",
     "content:int,file_path:string,file_format:string,spec_id:int,partition:int,"
     "record_count:bigint,file_size_in_bytes:bigint,column_sizes:map<int,bigint>,"
     "value_counts:map<int,bigint>,null_value_counts:map<int,bigint>,"
     "nan_value_counts:map<int,bigint>,lower_bounds:map<int,binary>,upper_bounds:map<int,binary>,"
     "split_offsets:array<bigint>,equality_ids:array<int>,sort_order_id:int",
     ListFiles},
    {"partitions",
     "partition:int,spec_id:int,record_count:bigint,file_count:int,"
     "total_data_file_size_in_bytes:bigint,position_delete_record_count:bigint,"
     "position_delete_file_count:int,equality_delete_record_count:bigint,"
     "equality_delete_file_count:int",
     ListPartitions},
});

const MetadataTable& MetadataTableNamed(std::string_view name) {
  const auto* table = std::ranges::find(kMetadataTables, name, &MetadataTable::name);
  if (table != kMetadataTables.end()) return *table;
  std::vector<std::string> names;
  names.reserve(kMetadataTables.size());
  for (const MetadataTable& known : kMetadataTables) names.emplace_back(known.name);
  throw Error({.cause = fmt::format("the metadata table {} is not supported", Quoted(name)),
               .fix = fmt::format("use {}, tag_NAME or branch_NAME", Join(names, ", "))});
}

class MetadataScan : public StoreScan {
 public:
  MetadataScan(std::vector<Batch> batches, std::string name, std::vector<std::size_t> used_columns)
      : batches_(std::move(batches)),
        name_(std::move(name)),
        used_columns_(std::move(used_columns)) {
    for (const Batch& batch : batches_) row_count_ += batch->num_rows();
  }

  std::size_t SplitCount() const override { return batches_.size(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) override {
    std::vector<int> positions;
    positions.reserve(columns.size());
    for (const std::size_t column : columns)
      positions.push_back(static_cast<int>(used_columns_[column]));
    return std::make_unique<engine::OneBatchReader>(
        Unwrap(batches_[index]->SelectColumns(positions)));
  }

  // Being small, it is read by one thread, and so in its order.
  std::optional<std::int64_t> SizeBytes() const override { return 0; }
  std::optional<std::int64_t> EstimatedRows() const override { return row_count_; }
  std::string Description() const override { return "the metadata table " + name_; }
  std::vector<std::string> Notes() const override { return {}; }

 private:
  std::vector<Batch> batches_;
  std::string name_;
  std::vector<std::size_t> used_columns_;
  std::int64_t row_count_ = 0;
};

}  // namespace

Schema MetadataTableColumns(const Metadata& metadata, std::string_view name) {
  HiveType partition{TypeKind::kStruct};
  for (const auto& [id, field] : PartitionFieldsOf(metadata)) {
    partition.field_names.push_back(field.first);
    partition.children.push_back(ToHiveType(field.second));
  }
  const HiveType row = ParseHiveType(fmt::format("struct<{}>", MetadataTableNamed(name).columns));
  Schema columns;
  for (std::size_t i = 0; i < row.children.size(); ++i) {
    const bool is_partition = row.field_names[i] == "partition";
    if (is_partition && partition.children.empty()) continue;
    columns.push_back({row.field_names[i], is_partition ? partition : row.children[i]});
  }
  return columns;
}

std::unique_ptr<StoreScan> OpenMetadataTable(const Settings& settings, const FileIo& io,
                                             const TableState& state,
                                             const hiveql::QueryScan& scan) {
  if (scan.uses_file_name || scan.uses_row_position) {
    throw Error({.cause = "a metadata table has no INPUT__FILE__NAME or ROW__POSITION"});
  }
  MetadataRows rows(scan.table.columns, *state.metadata, settings.timezone);
  MetadataTableNamed(state.metadata_table).list(io, rows);
  return std::make_unique<MetadataScan>(rows.Finish(), state.metadata_table, scan.used_columns);
}

}  // namespace forage::iceberg
