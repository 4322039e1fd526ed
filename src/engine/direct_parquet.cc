#include "engine/direct_parquet.h"

#include <arrow/array/data.h>
#include <arrow/util/string.h>
#include <fmt/format.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "formats/read/local_clock.h"
#include "formats/read/text_repair.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/narrow.h"
#include "types/column_builder.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::engine {
namespace {

bool IsSignedInteger(const parquet::LogicalType& logical, int bits) {
  return logical.Equals(*parquet::LogicalType::Int(bits, true)) ||
         (bits >= 32 && logical.is_none());
}

// DuckDB takes the two ends of 64 bits for infinities, which are no time but not NULL either.
bool HoldsInfinity(const parquet::FileMetaData& footer, const parquet::ColumnDescriptor& stored) {
  const int column = footer.schema()->ColumnIndex(*stored.schema_node());
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto range = std::static_pointer_cast<parquet::Int64Statistics>(
        footer.RowGroup(group)->ColumnChunk(column)->statistics());
    if (range && range->HasMinMax() && (range->min() <= -INT64_MAX || range->max() == INT64_MAX)) {
      return true;
    }
  }
  return false;
}

// Java's writers may count days before 15 October 1582 on the Julian calendar.
bool HoldsOnlyGregorianDays(const parquet::FileMetaData& footer,
                            const parquet::ColumnDescriptor& stored) {
  const int column = footer.schema()->ColumnIndex(*stored.schema_node());
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto range = std::static_pointer_cast<parquet::Int32Statistics>(
        footer.RowGroup(group)->ColumnChunk(column)->statistics());
    if (!range ||
        (range->HasMinMax() ? range->min() < kFirstGregorianDay : range->num_values() > 0)) {
      return false;
    }
  }
  return true;
}

std::optional<std::int64_t> NumberNote(const parquet::FileMetaData& footer, std::string_view key) {
  return ParseInteger(FooterNote(footer, key).value_or(""));
}

// DuckDB shifts neither the zone nor the calendar. The query can add one offset to all instants.
bool ReadsTimestampsAlike(const parquet::FileMetaData& footer,
                          const parquet::ColumnDescriptor& stored) {
  if (!HoldsMicroseconds(footer, stored)) return false;
  const bool by_java = IsJavaParquetWriter(footer.created_by());
  if (stored.physical_type() == parquet::Type::INT96) {
    return !by_java || NumberNote(footer, kOtherOffsetsNote) == 0;
  }
  return !by_java && !static_cast<const parquet::TimestampLogicalType&>(*stored.logical_type())
                          .is_adjusted_to_utc();
}

const parquet::ColumnDescriptor* PlainColumnOf(const parquet::FileMetaData& footer,
                                               const parquet::schema::Node* field) {
  if (field == nullptr || !field->is_primitive() || field->is_repeated()) return nullptr;
  return footer.schema()->Column(footer.schema()->ColumnIndex(*field));
}

// The top-level fields by their names in lower case. A name that two of them have gives null.
std::unordered_map<std::string, const parquet::schema::Node*> FieldsByName(
    const parquet::FileMetaData& footer) {
  const parquet::schema::GroupNode& root = *footer.schema()->group_node();
  std::unordered_map<std::string, const parquet::schema::Node*> fields;
  for (int i = 0; i < root.field_count(); ++i) {
    const auto [entry, is_new] =
        fields.emplace(ToLower(root.field(i)->name()), root.field(i).get());
    if (!is_new) entry->second = nullptr;
  }
  return fields;
}

bool ReadsColumnAlike(const parquet::FileMetaData& footer, const parquet::schema::Node* field,
                      const Column& column) {
  const parquet::ColumnDescriptor* stored = PlainColumnOf(footer, field);
  if (stored == nullptr) return false;
  if (column.type.kind == TypeKind::kTimestamp) return ReadsTimestampsAlike(footer, *stored);
  return HoldsType(*stored, column.type) &&
         (column.type.kind != TypeKind::kDate || !IsJavaParquetWriter(footer.created_by()) ||
          HoldsOnlyGregorianDays(footer, *stored));
}

// Adds the file's offset of instants to `offsets_seconds`, if the scan uses a timestamp.
bool ReadsFileAlike(const hiveql::QueryScan& scan, const ScanFile& file, const std::string& path,
                    std::set<std::int64_t>& offsets_seconds) {
  const Table& table = scan.table;
  const Properties properties = EffectiveProperties(
      file.partition != nullptr ? file.partition->format : table.format, table.properties);
  if (properties.contains("parquet.column.index.access")) return false;
  const auto footer = FooterForDuckDb(path);
  if (!footer) return false;
  try {
    auto fields = FieldsByName(*footer);
    return std::ranges::all_of(scan.used_columns, [&](std::size_t index) {
      if (index >= table.columns.size()) return true;
      if (table.columns[index].type.kind == TypeKind::kTimestamp) {
        const bool has_instants = IsJavaParquetWriter(footer->created_by());
        offsets_seconds.insert(has_instants ? NumberNote(*footer, kStandardOffsetNote).value_or(0)
                                            : 0);
      }
      return ReadsColumnAlike(*footer, fields[ToLower(table.columns[index].name)],
                              table.columns[index]);
    });
  } catch (const parquet::ParquetException&) {
    return false;  // Our reader says what is wrong.
  }
}

std::string StoredColumnSql(const Table& table, std::size_t index, std::int64_t offset_seconds) {
  const Column& column = table.columns[index];
  std::string name = "stored." + hiveql::QuoteIdentifier(column.name);
  if (column.type.kind == TypeKind::kTimestamp && offset_seconds != 0) {
    name = fmt::format("make_timestamp(epoch_us({}) + {})", name, offset_seconds * 1'000'000);
  }
  if (column.type.kind == TypeKind::kTimestamp && !hiveql::MayBeNarrow(table, index)) {
    return hiveql::WidenedTime(name).sql;
  }
  return column.type.IsText() ? hiveql::Cast({name, {TypeKind::kString}}, column.type).sql : name;
}

// The text that DuckDB's cast turns into the value.
std::string ValueForDuckDbCast(const ColumnView& values, std::int64_t row) {
  if (values.IsNull(row)) return "NULL";
  if (values.kind() == TypeKind::kTimestamp) return fmt::format("'{}'", values.Value<Int128>(row));
  return hiveql::QuoteString(ScalarText(values, row));
}

// DuckDB runs list_extract() for each row, which would double the time of a MERGE's scan. It runs
// these functions once for each chunk. In hexadecimal the text is ASCII, so substring() need not
// count its characters.
std::string FileNameSql(const std::vector<std::string>& names) {
  std::vector<std::string> digits;
  std::size_t width = 0;
  for (const std::string& name : names) {
    digits.push_back(arrow::HexEncode(TextRepair(nullptr).AsUtf8(name)));
    width = std::max(width, digits.back().size());
  }
  for (std::string& each : digits) each.resize(width, ' ');
  return fmt::format("decode(unhex(rtrim(substring('{0}', {1}::BIGINT * {2} + 1, {2}))))",
                     Join(digits, ""), kFileIndexColumn, width);
}

}  // namespace

std::shared_ptr<parquet::FileMetaData> FooterForDuckDb(const std::string& machine_path) {
  // DuckDB would take these characters for a glob.
  if (machine_path.find_first_of("*?[\\") != std::string::npos || !IsValidUtf8(machine_path)) {
    return nullptr;
  }
  try {
    auto footer = parquet::ParquetFileReader::OpenFile(machine_path)->metadata();
    const parquet::schema::GroupNode& root = *footer->schema()->group_node();
    for (int i = 0; i < root.field_count(); ++i) {
      const std::string name = ToLower(root.field(i)->name());
      if (name == kFileIndexColumn || name == kRowNumberColumn) return nullptr;
    }
    return footer;
  } catch (const parquet::ParquetException&) {
    return nullptr;  // Our reader says what is wrong.
  }
}

const parquet::ColumnDescriptor* FindOnlyColumn(const parquet::FileMetaData& footer,
                                                std::string_view name) {
  const parquet::schema::GroupNode& root = *footer.schema()->group_node();
  const parquet::schema::Node* found = nullptr;
  for (int i = 0; i < root.field_count(); ++i) {
    if (!EqualsIgnoreCase(root.field(i)->name(), name)) continue;
    if (found != nullptr) return nullptr;
    found = root.field(i).get();
  }
  return PlainColumnOf(footer, found);
}

bool HoldsType(const parquet::ColumnDescriptor& stored, const HiveType& type) {
  using Physical = parquet::Type;
  const parquet::LogicalType& logical = *stored.logical_type();
  const Physical::type physical = stored.physical_type();
  if (type.IsInteger()) {
    const int bits = static_cast<int>(FixedWidthOf(type.kind)) * 8;
    return physical == (bits == 64 ? Physical::INT64 : Physical::INT32) &&
           IsSignedInteger(logical, bits);
  }
  if (type.IsText()) return physical == Physical::BYTE_ARRAY && logical.is_string();
  switch (type.kind) {
    case TypeKind::kBoolean:
      return physical == Physical::BOOLEAN;
    case TypeKind::kFloat:
      return physical == Physical::FLOAT;
    case TypeKind::kDouble:
      return physical == Physical::DOUBLE;
    case TypeKind::kDecimal:
      return logical.Equals(*parquet::LogicalType::Decimal(type.precision, type.scale));
    case TypeKind::kBinary:
      return physical == Physical::BYTE_ARRAY && logical.is_none();
    case TypeKind::kDate:
      return logical.is_date();
    default:
      return false;
  }
}

bool HoldsMicroseconds(const parquet::FileMetaData& footer,
                       const parquet::ColumnDescriptor& stored) {
  if (stored.physical_type() == parquet::Type::INT96) {
    return NumberNote(footer, kTimestampDigitsNote).value_or(9) <= 6;
  }
  return stored.logical_type()->is_timestamp() &&
         static_cast<const parquet::TimestampLogicalType&>(*stored.logical_type()).time_unit() ==
             parquet::LogicalType::TimeUnit::MICROS &&
         !HoldsInfinity(footer, stored);
}

std::string PerFileSql(ColumnBuilder& values) {
  const auto array = values.Finish();
  const ColumnView view(values.type(), *array);
  std::vector<std::string> texts;
  texts.reserve(array->length);
  for (std::int64_t row = 0; row < array->length; ++row)
    texts.push_back(ValueForDuckDbCast(view, row));
  return fmt::format("list_extract([{}]::{}[], {}::BIGINT + 1)", Join(texts, ", "),
                     hiveql::DuckDbTypeName(values.type()), kFileIndexColumn);
}

std::string ReadParquetSql(const hiveql::QueryScan& scan, const std::vector<std::string>& values,
                           const std::vector<std::string>& machine_paths,
                           const std::vector<std::string>& names) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    items.push_back(values[i] + " AS " + hiveql::PositionalName(scan.used_columns[i]));
  }
  if (scan.uses_file_name) {
    items.push_back(fmt::format("{} AS {}", FileNameSql(names), hiveql::kFileNameColumn));
  }
  if (scan.uses_row_position) {
    items.push_back(fmt::format("{} AS {}", kRowNumberColumn, hiveql::kRowPositionColumn));
  }
  std::vector<std::string> paths;
  std::ranges::transform(machine_paths, std::back_inserter(paths), hiveql::QuoteString);
  // Parquet's bounds leave NaN out, and DuckDB would otherwise take them for all the values.
  return fmt::format(
      "SELECT {} FROM read_parquet([{}], hive_partitioning = false, can_have_nan = true) AS stored",
      items.empty() ? "true AS filler" : Join(items, ", "), Join(paths, ", "));
}

std::optional<std::string> PartitionValueText(const std::string& stored, const HiveType& type) {
  if (stored == kDefaultPartitionValue && !type.IsText()) return std::nullopt;
  return std::string(TextRepair(nullptr).AsUtf8(stored));
}

bool AreLocalParquet(const std::vector<ScanFile>& files, const FileSystem& file_system) {
  return !files.empty() && std::ranges::all_of(files, [&](const ScanFile& file) {
    return file.format == FileFormat::kParquet && file_system.IsOnMachine(file.info.path);
  });
}

std::optional<std::string> DirectParquetSelect(const hiveql::QueryScan& scan,
                                               const std::vector<ScanFile>& files,
                                               PinnedFiles& pins) {
  std::vector<std::string> paths;
  std::vector<std::string> names;
  std::set<std::int64_t> offsets_seconds;
  for (const ScanFile& file : files) {
    ThrowIfCancelled();
    const std::optional<std::string> path = pins.Pin(file.info.path);
    if (!path || !ReadsFileAlike(scan, file, *path, offsets_seconds) || offsets_seconds.size() > 1)
      return std::nullopt;
    paths.push_back(*path);
    names.push_back(file.info.path.ToString());
  }
  const Table& table = scan.table;
  std::vector<std::string> values;
  for (const std::size_t index : scan.used_columns) {
    if (index < table.columns.size()) {
      values.push_back(
          StoredColumnSql(table, index, offsets_seconds.empty() ? 0 : *offsets_seconds.begin()));
      continue;
    }
    const std::size_t key = index - table.columns.size();
    ColumnBuilder column(table.partition_columns[key].type);
    if (column.type().kind == TypeKind::kBinary) return std::nullopt;
    for (const ScanFile& file : files) {
      const auto text = PartitionValueText(file.partition->values[key], column.type());
      if (!text || !AppendParsed(*text, column)) column.AppendNull();
    }
    values.push_back(PerFileSql(column));
  }
  return ReadParquetSql(scan, values, paths, names);
}

std::string WidenedSelect(const hiveql::QueryScan& scan, const std::string& direct_select) {
  std::vector<std::string> items;
  for (const std::size_t index : scan.used_columns) {
    if (!hiveql::MayBeNarrow(scan.table, index)) continue;
    const std::string name = hiveql::PositionalName(index);
    items.push_back(hiveql::WidenedTime(name).sql + " AS " + name);
  }
  if (items.empty()) return direct_select;
  return fmt::format("SELECT * REPLACE ({}) FROM ({})", Join(items, ", "), direct_select);
}

}  // namespace forage::engine
