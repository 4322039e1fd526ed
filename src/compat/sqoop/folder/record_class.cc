#include "compat/sqoop/folder/record_class.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "compat/sqoop/folder/sqoop_values.h"
#include "formats/containers/container_codecs.h"
#include "formats/containers/writables.h"
#include "types/time_zone.h"

namespace forage {
namespace {

// In the order of RecordClass::Type.
constexpr auto kRecordTypeNames = std::to_array<std::string_view>(
    {"Boolean", "Integer", "Long", "Float", "Double", "String", "BigDecimal", "Date", "Time",
     "Timestamp", "BytesWritable", "BlobRef"});
constexpr const char* kRecordZoneNote = "forage.timezone";

std::string FieldNote(std::size_t index) { return fmt::format("forage.field.{}", index); }

RecordClass::Type RecordTypeOf(const HiveType& type) {
  using enum RecordClass::Type;
  switch (type.kind) {
    case TypeKind::kBoolean:
      return kBoolean;
    case TypeKind::kBigInt:
      return kLong;
    case TypeKind::kFloat:
      return kFloat;
    case TypeKind::kDouble:
      return kDouble;
    case TypeKind::kDecimal:
      return kBigDecimal;
    case TypeKind::kDate:
      return kDate;
    case TypeKind::kTimestamp:
      return kTimestamp;
    case TypeKind::kBinary:
      return kBytesWritable;
    default:
      return type.IsInteger() ? kInteger : kString;
  }
}

RecordClass::Type RecordTypeOf(const SqoopTyping& typing, const mysql::JdbcColumn& column) {
  using enum RecordClass::Type;
  using Origin = mysql::JdbcColumn::Origin;
  constexpr int kSqlBigInt = -5;
  constexpr int kSqlLongBinary = -4;
  const auto mapped = typing.java_types.find(ToLower(column.name));
  if (mapped != typing.java_types.end()) return RecordTypeOf(mapped->second);
  if (column.origin == Origin::kSeveralBits ||
      (column.origin == Origin::kTinyIntOne && typing.tiny_int_is_bit &&
       column.type.kind <= TypeKind::kInt)) {
    return kBoolean;
  }
  if (column.origin == Origin::kTime) return kTime;
  if (column.origin == Origin::kLongDecimal) return kBigDecimal;
  if (column.origin == Origin::kUnsignedMediumInt || column.sql_type == kSqlBigInt) return kLong;
  return column.sql_type == kSqlLongBinary ? kBlobRef : RecordTypeOf(column.type);
}

}  // namespace

RecordClass RecordClass::Of(std::string name, const SqoopTyping& typing) {
  const std::optional<TimeZone> zone = TimeZone::Find(typing.timezone);
  RecordClass result = {.name = std::move(name), .timezone = zone ? zone->Name() : typing.timezone};
  for (const mysql::JdbcColumn& column : typing.columns) {
    result.fields.push_back({column.name, RecordTypeOf(typing, column)});
  }
  return result;
}

ContainerHeader RecordClass::Header(std::string_view codec_suffix) const {
  ContainerHeader header = {.key_class = "org.apache.hadoop.io.LongWritable",
                            .value_class = name,
                            .compresses_blocks = !codec_suffix.empty(),
                            .codec_class = std::string(ContainerCodecClass(codec_suffix)),
                            .metadata = {{kRecordZoneNote, timezone}}};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    header.metadata[FieldNote(i)] = fmt::format(
        "{} {}", kRecordTypeNames[static_cast<std::size_t>(fields[i].type)], fields[i].name);
  }
  return header;
}

std::optional<RecordClass> RecordClass::NotedIn(const ContainerHeader& header) {
  const std::optional<std::string> zone = FindProperty(header.metadata, kRecordZoneNote);
  if (!zone) return std::nullopt;
  RecordClass noted = {.name = header.value_class, .timezone = *zone};
  while (const auto note = FindProperty(header.metadata, FieldNote(noted.fields.size()))) {
    const std::size_t space = note->find(' ');
    const auto type = std::ranges::find(kRecordTypeNames, note->substr(0, space));
    if (type == kRecordTypeNames.end()) ThrowDamagedRecord();
    noted.fields.push_back(
        {note->substr(space + 1), static_cast<Type>(type - kRecordTypeNames.begin())});
  }
  return noted;
}

}  // namespace forage
