#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "formats/avro/avro_container.h"
#include "formats/parquet/parquet_writer.h"
#include "iceberg/format/manifest.h"

// Each schema lists its fields in the order in which the function after it encodes them.
namespace forage::iceberg {
namespace {

using avro::Encoder;
using nlohmann::json;

json RequiredField(int id, std::string_view name, json type) {
  return {{"name", name}, {"type", std::move(type)}, {"field-id", id}};
}

json OptionalField(int id, std::string_view name, json type) {
  json field = RequiredField(id, name, json::array({"null", std::move(type)}));
  field["default"] = nullptr;
  return field;
}

json RecordType(std::string_view name, json::array_t fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

json ListType(int element_id, json items) {
  return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

json MapByColumn(int key_id, const char* value_type) {
  return {{"type", "array"},
          {"logicalType", "map"},
          {"items", RecordType(fmt::format("k{}_v{}", key_id, key_id + 1),
                               {RequiredField(key_id, "key", "int"),
                                RequiredField(key_id + 1, "value", value_type)})}};
}

// Avro's names have only ASCII letters, digits and underscores.
std::string AvroName(const std::string& name) {
  std::string safe = name.empty() || std::isdigit(name[0] & 0x7F) != 0 ? "_" : "";
  for (const unsigned char byte : name) {
    const bool is_safe = byte == '_' || (byte < 0x80 && std::isalnum(byte) != 0);
    safe += is_safe ? std::string(1, static_cast<char>(byte)) : fmt::format("_x{:X}", byte);
  }
  return safe;
}

json PartitionAvroType(const Type& type, int field_id) {
  const auto fixed = [&](int size) {
    return json{{"type", "fixed"}, {"name", fmt::format("f{}", field_id)}, {"size", size}};
  };
  json avro;
  if (type.kind == Kind::kDecimal) {
    avro = fixed(ParquetDecimalBytes(type.precision));
    avro.update({{"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}});
  } else if (type.kind == Kind::kUuid) {
    avro = fixed(16);
    avro["logicalType"] = "uuid";
  } else if (type.kind == Kind::kFixed) {
    avro = fixed(type.length);
  } else if (type.kind == Kind::kDate) {
    avro = {{"type", "int"}, {"logicalType", "date"}};
  } else if (type.kind == Kind::kTime) {
    avro = {{"type", "long"}, {"logicalType", "time-micros"}};
  } else if (type.IsTimestamp()) {
    avro = {{"type", "long"},
            {"logicalType", type.HasNanos() ? "timestamp-nanos" : "timestamp-micros"},
            {"adjust-to-utc", type.IsInstant()}};
  } else if (type.kind >= Kind::kStruct) {
    throw Error(
        {.cause = "writing is not supported for a table with an unknown partition transform"});
  } else {
    avro = type.kind == Kind::kBinary ? "bytes" : type.ToString();
  }
  return avro;
}

void PutPartitionValue(const Value& value, const Type& type, Encoder& out) {
  if (!out.Present(!IsNull(value))) return;
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    type.kind == Kind::kBoolean ? out.Boolean(*number != 0) : out.Long(*number);
  } else if (const auto* unscaled = std::get_if<Int128>(&value)) {
    out.Fixed(EncodeUnscaled(*unscaled, ParquetDecimalBytes(type.precision)));
  } else if (type.kind == Kind::kString || type.kind == Kind::kBinary) {
    out.Bytes(std::get<std::string>(value));
  } else {
    out.Fixed(EncodeValue(value, type));
  }
}

void Put(std::int64_t number, Encoder& out) { out.Long(number); }
void Put(const std::string& bytes, Encoder& out) { out.Bytes(bytes); }

template <typename Held>
void PutOptional(const std::optional<Held>& value, Encoder& out) {
  out.Present(value.has_value());
  if (value) Put(*value, out);
}

template <typename Held>
void PutMetrics(const DataFile& file, std::optional<Held> ColumnMetrics::* member, Encoder& out) {
  out.Present(true);
  const auto has_it = [&](const ColumnMetrics& metrics) { return (metrics.*member).has_value(); };
  out.Items(std::views::filter(file.metrics, has_it), [&](const ColumnMetrics& metrics) {
    out.Long(metrics.field_id);
    Put((metrics.*member).value_or(Held()), out);
  });
}

template <typename Number>
void PutNumbers(const std::vector<Number>& numbers, Encoder& out) {
  if (out.Present(!numbers.empty())) out.Items(numbers, [&](Number number) { out.Long(number); });
}

json EntrySchema(const PartitionSpec& spec, const std::vector<Type>& types) {
  json::array_t partition;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    partition.push_back(
        OptionalField(field.id, AvroName(field.name), PartitionAvroType(types[i], field.id)));
  }
  const json file = RecordType(
      "r2",
      {RequiredField(134, "content", "int"), RequiredField(100, "file_path", "string"),
       RequiredField(101, "file_format", "string"),
       RequiredField(102, "partition", RecordType("r102", std::move(partition))),
       RequiredField(103, "record_count", "long"), RequiredField(104, "file_size_in_bytes", "long"),
       OptionalField(108, "column_sizes", MapByColumn(117, "long")),
       OptionalField(109, "value_counts", MapByColumn(119, "long")),
       OptionalField(110, "null_value_counts", MapByColumn(121, "long")),
       OptionalField(137, "nan_value_counts", MapByColumn(138, "long")),
       OptionalField(125, "lower_bounds", MapByColumn(126, "bytes")),
       OptionalField(128, "upper_bounds", MapByColumn(129, "bytes")),
       OptionalField(132, "split_offsets", ListType(133, "long")),
       OptionalField(135, "equality_ids", ListType(136, "int")),
       OptionalField(140, "sort_order_id", "int"),
       OptionalField(143, "referenced_data_file", "string")});
  return RecordType(
      "manifest_entry",
      {RequiredField(0, "status", "int"), OptionalField(1, "snapshot_id", "long"),
       OptionalField(3, "sequence_number", "long"),
       OptionalField(4, "file_sequence_number", "long"), RequiredField(2, "data_file", file)});
}

void PutEntry(const ManifestEntry& entry, const std::vector<Type>& types, Encoder& out) {
  out.Long(static_cast<int>(entry.status));
  PutOptional(std::optional(entry.snapshot_id), out);
  for (const std::int64_t number : {entry.sequence_number, entry.file_sequence_number}) {
    if (out.Present(number != kInherited)) out.Long(number);
  }
  const DataFile& file = entry.file;
  out.Long(static_cast<int>(file.content));
  out.Bytes(file.path);
  out.Bytes(file.format);
  for (std::size_t i = 0; i < types.size(); ++i)
    PutPartitionValue(file.partition.at(i), types[i], out);
  out.Long(file.rows);
  out.Long(file.size_bytes);
  for (const auto count : {&ColumnMetrics::size_bytes, &ColumnMetrics::value_count,
                           &ColumnMetrics::null_count, &ColumnMetrics::nan_count}) {
    PutMetrics(file, count, out);
  }
  PutMetrics(file, &ColumnMetrics::lower_bound, out);
  PutMetrics(file, &ColumnMetrics::upper_bound, out);
  PutNumbers(file.split_offsets, out);
  PutNumbers(file.equality_ids, out);
  PutOptional(file.sort_order_id, out);
  if (out.Present(!file.referenced_data_file.empty())) out.Bytes(file.referenced_data_file);
}

FieldSummary SummarizeField(std::span<const ManifestEntry> entries, std::size_t field,
                            const Type& type) {
  FieldSummary summary{.contains_nan = false};
  const Value* lower = nullptr;
  const Value* upper = nullptr;
  for (const ManifestEntry& entry : entries) {
    const Value& value = entry.file.partition[field];
    if (IsNull(value)) {
      summary.contains_null = true;
    } else if (type.IsFloating() && std::isnan(std::get<double>(value))) {
      summary.contains_nan = true;
    } else {
      if (lower == nullptr || std::is_lt(Compare(value, *lower))) lower = &value;
      if (upper == nullptr || std::is_gt(Compare(value, *upper))) upper = &value;
    }
  }
  if (lower != nullptr) summary.lower_bound = EncodeValue(*lower, type);
  if (upper != nullptr) summary.upper_bound = EncodeValue(*upper, type);
  return summary;
}

void CountEntries(std::span<const ManifestEntry> entries, ManifestFile& manifest) {
  using enum ManifestEntry::Status;
  for (const auto& [status, files, rows] :
       {std::tuple{kAdded, &manifest.added_files, &manifest.added_rows},
        {kExisting, &manifest.existing_files, &manifest.existing_rows},
        {kDeleted, &manifest.deleted_files, &manifest.deleted_rows}}) {
    *files = *rows = 0;
    for (const ManifestEntry& entry : entries) {
      if (entry.status != status) continue;
      ++*files;
      *rows += entry.file.rows;
      if (status != kDeleted && entry.sequence_number != kInherited)
        manifest.min_sequence_number =
            std::min(manifest.min_sequence_number, entry.sequence_number);
    }
  }
}

json ManifestFileSchema() {
  const json summary = RecordType("r508", {RequiredField(509, "contains_null", "boolean"),
                                           OptionalField(518, "contains_nan", "boolean"),
                                           OptionalField(510, "lower_bound", "bytes"),
                                           OptionalField(511, "upper_bound", "bytes")});
  return RecordType(
      "manifest_file",
      {RequiredField(500, "manifest_path", "string"), RequiredField(501, "manifest_length", "long"),
       RequiredField(502, "partition_spec_id", "int"), RequiredField(517, "content", "int"),
       RequiredField(515, "sequence_number", "long"),
       RequiredField(516, "min_sequence_number", "long"),
       RequiredField(503, "added_snapshot_id", "long"),
       RequiredField(504, "added_files_count", "int"),
       RequiredField(505, "existing_files_count", "int"),
       RequiredField(506, "deleted_files_count", "int"),
       RequiredField(512, "added_rows_count", "long"),
       RequiredField(513, "existing_rows_count", "long"),
       RequiredField(514, "deleted_rows_count", "long"),
       OptionalField(507, "partitions", ListType(508, summary))});
}

void PutManifestFile(const ManifestFile& manifest, Encoder& out) {
  out.Bytes(manifest.path);
  for (const std::int64_t number :
       {manifest.size_bytes, std::int64_t{manifest.spec_id},
        std::int64_t{manifest.has_deletes ? 1 : 0}, manifest.sequence_number,
        manifest.min_sequence_number, manifest.added_snapshot_id, manifest.added_files,
        manifest.existing_files, manifest.deleted_files, manifest.added_rows,
        manifest.existing_rows, manifest.deleted_rows}) {
    out.Long(number);
  }
  out.Present(true);
  out.Items(manifest.partitions, [&](const FieldSummary& summary) {
    out.Boolean(summary.contains_null);
    if (out.Present(summary.contains_nan.has_value())) out.Boolean(summary.contains_nan == true);
    PutOptional(summary.lower_bound, out);
    PutOptional(summary.upper_bound, out);
  });
}

}  // namespace

EncodedManifest EncodeManifest(std::span<const ManifestEntry> entries, const Metadata& metadata,
                               const Snapshot& snapshot) {
  const PartitionSpec& spec = metadata.SpecWithId(entries.front().file.spec_id);
  const std::vector<Type> types = metadata.PartitionTypes(spec);
  ManifestFile manifest{.spec_id = spec.id,
                        .has_deletes = entries.front().file.content != Content::kData,
                        .sequence_number = snapshot.sequence_number,
                        .min_sequence_number = snapshot.sequence_number,
                        .added_snapshot_id = snapshot.id};
  avro::ContainerWriter file(EntrySchema(spec, types).dump(),
                             {{"schema", ToJson(metadata.schema()).dump()},
                              {"schema-id", std::to_string(metadata.current_schema_id)},
                              {"partition-spec", ToJson(spec.fields).dump()},
                              {"partition-spec-id", std::to_string(spec.id)},
                              {"format-version", "2"},
                              {"content", manifest.has_deletes ? "deletes" : "data"}});
  for (const ManifestEntry& entry : entries) {
    PutEntry(entry, types, file.record());
    file.EndRecord();
  }
  CountEntries(entries, manifest);
  for (std::size_t i = 0; i < types.size(); ++i)
    manifest.partitions.push_back(SummarizeField(entries, i, types[i]));
  std::string bytes = file.Finish();
  manifest.size_bytes = std::ssize(bytes);
  return {std::move(bytes), std::move(manifest)};
}

std::string EncodeManifestList(const std::vector<ManifestFile>& manifests,
                               const Snapshot& snapshot) {
  avro::ContainerWriter file(
      ManifestFileSchema().dump(),
      {{"snapshot-id", std::to_string(snapshot.id)},
       {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
       {"sequence-number", std::to_string(snapshot.sequence_number)},
       {"format-version", "2"}});
  for (const ManifestFile& manifest : manifests) {
    PutManifestFile(manifest, file.record());
    file.EndRecord();
  }
  return file.Finish();
}

}  // namespace forage::iceberg
