#include "catalog/avro_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secret_mask.h"
#include "base/text.h"
#include "formats/avro/avro_format.h"
#include "formats/avro/avro_types.h"
#include "net/http_client.h"

namespace forage {
namespace {

// The property that states the schema, and its value. A literal wins, and "none" unsets either.
std::optional<std::pair<std::string, std::string>> StatedAvroSchema(const Table& table) {
  if (!IsAvro(table.format)) return std::nullopt;
  const Properties properties = EffectiveProperties(table.format, table.properties);
  for (const char* name : {avro::kSchemaLiteralProperty, kAvroSchemaUrl}) {
    const std::optional<std::string> value = FindProperty(properties, name);
    if (value && *value != "none") return std::pair{name, *value};
  }
  return std::nullopt;
}

void CheckAvroSchemaSize(std::int64_t bytes) {
  if (bytes > 64 << 20) throw Error({.cause = "the file is larger than 64 MB"});
}

std::string DownloadAvroSchema(const std::string& url) {
  HttpClient client({.silence_timeout = std::chrono::seconds(20)});
  std::string text;
  const HttpReply reply = client.Send({.method = "GET", .url = url}, [&](std::string_view bytes) {
    text += bytes;
    CheckAvroSchemaSize(std::ssize(text));
  });
  if (reply.status == 200) return text;
  throw Error({.cause = fmt::format("the server answered with the status {}", reply.status)});
}

std::string ReadAvroSchema(FileSystem& files, const std::string& url) {
  if (url.starts_with("http://") || url.starts_with("https://")) return DownloadAvroSchema(url);
  const Path path = files.Resolve(url);
  const std::optional<FileInfo> file = files.Stat(path);
  if (!file || file->is_folder) {
    throw Error({.cause = "there is no file " + Quoted(WithoutUrlPasswords(url)),
                 .fix = path.on_machine() ? "" : "for a file of this machine, write file:///..."});
  }
  CheckAvroSchemaSize(file->size_bytes);
  return files.ReadAll(path);
}

struct AvroDefinition {
  std::string text;
  Schema columns;
};

std::optional<AvroDefinition> LoadAvroDefinition(FileSystem& files, const Table& table) {
  const auto stated = StatedAvroSchema(table);
  if (!stated) return std::nullopt;
  const auto& [property, value] = *stated;
  try {
    std::string text = property == kAvroSchemaUrl ? ReadAvroSchema(files, value) : value;
    Schema columns = avro::ColumnsOf(*avro::ParseSchema(text), avro::Mapping::kHive);
    return AvroDefinition{avro::CompactJson(text), std::move(columns)};
  } catch (const Error& error) {
    error.ThrowAt(table.name.table.empty()
                      ? property
                      : fmt::format("table {}, {}", ShownName(table.name), property));
  }
}

std::string DerivedAvroSchema(const Table& table) {
  const Properties properties = EffectiveProperties(table.format, table.properties);
  const auto chosen = [&](const char* property, const std::string& otherwise) {
    return FindProperty(properties, property).value_or(otherwise);
  };
  const TableName name = UsersName(table.name);
  avro::SchemaStyle style{.doc = chosen("avro.schema.doc", chosen("comment", ""))};
  style.name = chosen("avro.schema.name", avro::IsLegalName(name.table) ? name.table : style.name);
  style.name_space =
      chosen("avro.schema.namespace", avro::IsLegalName(name.database) ? name.database : "");
  if (!std::ranges::all_of(Split(style.name, '.'), avro::IsLegalName))
    throw Error({"avro.schema.name", "Avro does not allow the name " + Quoted(style.name)});
  return avro::SchemaJsonOf(table.columns, style);
}

void WidenSmallIntegers(HiveType& type) {
  if (type.IsInteger()) type.kind = std::max(type.kind, TypeKind::kInt);
  for (HiveType& child : type.children) WidenSmallIntegers(child);
}

}  // namespace

bool IsAvro(const StorageFormat& format) { return format.serde == kAvroSpec.serdes[0]; }

bool StatesAvroSchema(const Table& table) { return StatedAvroSchema(table).has_value(); }

void TakeAvroColumns(FileSystem& files, Table& table) {
  if (!IsAvro(table.format)) return;
  if (std::optional<AvroDefinition> definition = LoadAvroDefinition(files, table)) {
    table.columns = std::move(definition->columns);
    return;
  }
  if (table.columns.empty()) {
    throw Error({.cause = "the Avro table has neither columns nor a schema",
                 .fix = "list its columns, or set avro.schema.literal or avro.schema.url"});
  }
  DerivedAvroSchema(table);
  for (Column& column : table.columns) WidenSmallIntegers(column.type);
}

void RefreshAvroColumns(FileSystem& files, Table& table) {
  try {
    if (StatesAvroSchema(table)) TakeAvroColumns(files, table);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
  }
}

void CopyAvroSchema(const Table& model, Table& table) {
  if (!IsAvro(table.format) || table.properties.contains(kAvroSchemaUrl)) return;
  for (const auto& property : model.properties) {
    if (property.first.starts_with("avro.schema.")) table.properties.insert(property);
  }
}

void CheckOwnsColumns(const Table& table) {
  const auto stated = StatedAvroSchema(table);
  if (!stated) return;
  throw Error(
      {.cause = fmt::format("{} takes its columns from {}", ShownName(table.name), stated->first),
       .fix = "change that schema, or remove the property with UNSET TBLPROPERTIES"});
}

Properties PropertiesForReading(FileSystem& files, const Table& table) {
  Properties properties = table.properties;
  if (!IsAvro(table.format)) return properties;
  const std::optional<AvroDefinition> definition = LoadAvroDefinition(files, table);
  properties[avro::kSchemaLiteralProperty] = definition ? definition->text : "none";
  return properties;
}

void AddAvroSchemaForWriting(FileSystem& files, const Table& table, Properties& properties) {
  if (!IsAvro(table.format)) return;
  const std::optional<AvroDefinition> definition = LoadAvroDefinition(files, table);
  const auto is_alike = [](const Column& left, const Column& right) {
    return left.name == right.name && left.type == right.type;
  };
  // An import may have planned to add a column, or the schema's file may have changed meanwhile.
  if (definition && !std::ranges::equal(definition->columns, table.columns, is_alike))
    CheckOwnsColumns(table);
  properties[avro::kSchemaLiteralProperty] =
      definition ? definition->text : DerivedAvroSchema(table);
}

}  // namespace forage
