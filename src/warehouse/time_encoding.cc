#include "warehouse/time_encoding.h"

#include <fmt/format.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/avro_table.h"
#include "formats/avro/avro_times.h"
#include "formats/binary/binary_format.h"
#include "formats/format_table.h"
#include "formats/hive_release.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "types/arrow_form.h"
#include "types/time_zone.h"

namespace forage {
namespace {

bool HasColumnWith(const Table& table, TypeKind kind) {
  return std::ranges::any_of(table.columns,
                             [&](const Column& column) { return HoldsKind(column.type, kind); });
}

bool IsParquetWith(const Table& table, TypeKind kind) {
  return table.format.serde == StorageFormat::Of(FileFormat::kParquet).serde &&
         HasColumnWith(table, kind);
}

std::string ZoneOfSetting(const Warehouse& warehouse) {
  const std::string& name = warehouse.settings().timezone;
  if (const std::optional<TimeZone> zone = TimeZone::Find(name)) return zone->Name();
  throw Error({.place = "setting timezone",
               .cause = "there is no time zone " + Quoted(name),
               .fix = "use a name such as Asia/Shanghai or UTC"});
}

std::string DefaultEncoding(const Warehouse& warehouse) {
  return warehouse.catalog().IsShared() ? ZoneOfSetting(warehouse) : kWallClockInt64;
}

// The encoding for files that join this one. Nothing if it holds no timestamps.
std::optional<std::string> EncodingBeside(const Warehouse& warehouse,
                                          const parquet::FileMetaData& footer) {
  const bool is_shared = warehouse.catalog().IsShared();
  for (int i = 0; i < footer.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer.schema()->Column(i);
    if (column.logical_type()->is_timestamp()) {
      const auto& type = static_cast<const parquet::TimestampLogicalType&>(*column.logical_type());
      return type.is_adjusted_to_utc() ? ZoneOfSetting(warehouse) : DefaultEncoding(warehouse);
    }
    if (column.physical_type() != parquet::Type::INT96) continue;
    if (IsJavaParquetWriter(footer.created_by())) {
      const std::optional<std::string> zone = FooterNote(footer, "writer.time.zone");
      return zone ? *zone : ZoneOfSetting(warehouse);
    }
    return !is_shared || FooterNote(footer, kTimestampDigitsNote) ? kWallClockInt96
                                                                  : ZoneOfSetting(warehouse);
  }
  return std::nullopt;
}

// The first or the last file with rows. It lists as few folders as it can.
std::optional<Path> FileAtEnd(FileSystem& files, const Path& folder, bool is_last) {
  std::vector<FileInfo> entries = files.List(folder);
  if (is_last) std::ranges::reverse(entries);
  for (const FileInfo& entry : entries) {
    if (IsHiddenName(entry.path.Name())) continue;
    if (!entry.is_folder && HoldsRows(entry)) return entry.path;
    if (!entry.is_folder) continue;
    if (std::optional<Path> file = FileAtEnd(files, entry.path, is_last)) return file;
  }
  return std::nullopt;
}

std::optional<std::string> EncodingAtEnd(Warehouse& warehouse, std::size_t folder_count,
                                         const auto& folder_at, bool is_last) {
  for (std::size_t i = 0; i < folder_count; ++i) {
    const std::optional<Path> file =
        FileAtEnd(warehouse.files(), folder_at(is_last ? folder_count - 1 - i : i), is_last);
    if (!file) continue;
    const std::unique_ptr<InputFile> input = warehouse.files().Open(*file);
    try {
      return EncodingBeside(warehouse, *OpenParquetFile(*input)->metadata());
    } catch (const parquet::ParquetException&) {
      return std::nullopt;  // A partition may have another format.
    }
  }
  return std::nullopt;
}

// Instants win, so that forage's rows are right in a table that Hive or Spark writes too.
std::optional<std::string> EncodingOfFiles(Warehouse& warehouse, std::size_t folder_count,
                                           const auto& folder_at) {
  std::optional<std::string> first = EncodingAtEnd(warehouse, folder_count, folder_at, false);
  if (first && first != kWallClockInt96 && first != kWallClockInt64) return first;
  std::optional<std::string> last = EncodingAtEnd(warehouse, folder_count, folder_at, true);
  return last ? last : first;
}

std::optional<std::string> EncodingOfFolder(Warehouse& warehouse, const Path& folder) {
  return EncodingOfFiles(warehouse, 1, [&](std::size_t /*index*/) { return folder; });
}

std::optional<std::string> EncodingOfTable(Warehouse& warehouse, const Table& table) {
  if (table.partition_columns.empty()) return EncodingOfFolder(warehouse, table.location);
  Catalog& catalog = warehouse.catalog();
  const auto values = catalog.ListPartitionValues(table.name);
  return EncodingOfFiles(warehouse, values.size(), [&](std::size_t index) {
    const std::optional<Partition> partition = catalog.FindPartition(table.name, values[index]);
    return partition ? partition->location : table.location;
  });
}

// Returns the value of kParquetTimesProperty for the table's new files. Nothing if it has no times.
std::optional<std::string> ChooseEncoding(Warehouse& warehouse, Table& table) {
  const bool is_shared = warehouse.catalog().IsShared();
  // Hive's calendar matters for dates too.
  const bool has_times = IsParquetWith(table, TypeKind::kTimestamp) ||
                         (is_shared && IsParquetWith(table, TypeKind::kDate));
  if (!has_times) return std::nullopt;
  std::optional<std::string> encoding =
      FindProperty(EffectiveProperties(table.format, table.properties), kParquetTimesProperty);
  if (is_shared && encoding == kWallClockInt64) {
    throw Error({.place = fmt::format("property {}", kParquetTimesProperty),
                 .cause = "in a Metastore, Hive cannot read int64 timestamps and Spark shifts them",
                 .fix = "remove the property, or give it a time zone"});
  }
  if (encoding) return encoding;

  // A table that an import makes or makes again, and a plain folder, have no time of creation yet.
  const std::optional<Table> stored =
      table.created_seconds == 0 ? std::nullopt : warehouse.catalog().FindTable(table.name);
  const bool is_external = table.kind == TableKind::kExternal;
  // What the files show is not recorded: a zone would change how other programs' files are read.
  if (stored && (is_shared || is_external)) encoding = EncodingOfTable(warehouse, table);
  if (!stored && is_external) encoding = EncodingOfFolder(warehouse, table.location);
  if (encoding) return encoding;

  const bool predates_property = !is_shared && stored &&
                                 IsParquetWith(*stored, TypeKind::kTimestamp) &&
                                 !stored->properties.contains(kParquetTimesProperty);
  if (predates_property) return kWallClockInt96;
  return table.properties[kParquetTimesProperty] = DefaultEncoding(warehouse);
}

// The table records the zone of its first timestamps, so they read the same on any machine.
void ChooseBinaryTimes(Warehouse& warehouse, Table& table, Properties& properties) {
  if (properties.contains(kBinaryTimesProperty)) return;
  AssumeBinaryTimes(warehouse.catalog(), properties);
  const auto chosen = properties.emplace(kBinaryTimesProperty, ZoneOfSetting(warehouse)).first;
  if (HasColumnWith(table, TypeKind::kTimestamp)) table.properties.insert(*chosen);
}

}  // namespace

void AssumeBinaryTimes(Catalog& catalog, Properties& properties) {
  if (catalog.Release() >= HiveRelease::k3)
    properties.emplace(kBinaryTimesProperty, kBinaryWallClock);
}

void RecordParquetTimes(Warehouse& warehouse, Table& table) { ChooseEncoding(warehouse, table); }

Properties PropertiesForWriting(Warehouse& warehouse, Table& table) {
  const std::optional<std::string> encoding = ChooseEncoding(warehouse, table);
  Properties properties = EffectiveProperties(table.format, table.properties);
  if (encoding) properties[kParquetTimesProperty] = *encoding;
  const FormatSpec* spec = FindFormatOfSerde(table.format.serde);
  if (spec != nullptr && spec->is_lazy_binary) ChooseBinaryTimes(warehouse, table, properties);
  if (IsAvro(table.format)) {
    AddAvroSchemaForWriting(warehouse.files(), table, properties);
    properties[avro::kWriterZoneKey] = ZoneOfSetting(warehouse);
  }
  SetHiveRelease(properties, warehouse.catalog().Release());
  return properties;
}

std::string ParquetTimesInFolder(Warehouse& warehouse, const Path& folder) {
  const std::optional<std::string> found = EncodingOfFolder(warehouse, folder);
  return found ? *found : DefaultEncoding(warehouse);
}

}  // namespace forage
