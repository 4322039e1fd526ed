#include "catalog/documents.h"

#include <nlohmann/json.hpp>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace forage {

using nlohmann::json;

// A file's name may be in any encoding, and a JSON string may not.
void to_json(json& json, const Path& path) {
  const std::string text = path.ToString();
  if (IsValidUtf8(text)) {
    json = text;
  } else {
    json = std::vector<std::uint8_t>(text.begin(), text.end());
  }
}

void from_json(const json& json, Path& path) {
  if (json.is_string()) {
    path = Path::Parse(json.get_ref<const std::string&>());
  } else {
    const auto bytes = json.get<std::vector<std::uint8_t>>();
    path = Path::Parse(std::string(bytes.begin(), bytes.end()));
  }
}

void to_json(json& json, const HiveType& type) { json = type.ToString(); }
void from_json(const json& json, HiveType& type) {
  type = ParseHiveType(json.get_ref<const std::string&>());
}

NLOHMANN_JSON_SERIALIZE_ENUM(TableKind, {{TableKind::kManaged, "managed"},
                                         {TableKind::kExternal, "external"},
                                         {TableKind::kView, "view"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ResourceKind, {{ResourceKind::kFile, "file"},
                                            {ResourceKind::kArchive, "archive"},
                                            {ResourceKind::kJar, "jar"}})

// Defines both directions. A field that a stored document lacks takes its default.
#define FORAGE_DOCUMENT(Type, ...)                                            \
  void to_json(json& nlohmann_json_j, const Type& nlohmann_json_t) {          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))  \
  }                                                                           \
  void from_json(const json& document, std::type_identity_t<Type>& object) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(FORAGE_READ_FIELD, __VA_ARGS__)) \
  }
#define FORAGE_READ_FIELD(field) ReadField(document, #field, object.field);

namespace {

template <typename Value>
void ReadField(const json& document, const char* name, Value& value) {
  if (const auto field = document.find(name); field != document.end()) field->get_to(value);
}

template <typename Value>
void ReadField(const json& document, const char* name, std::optional<Value>& value) {
  const auto field = document.find(name);
  if (field != document.end() && !field->is_null()) value = field->get<Value>();
}

}  // namespace

FORAGE_DOCUMENT(Column, name, type, comment)
FORAGE_DOCUMENT(StorageFormat, serde, input_format, output_format, serde_properties)
FORAGE_DOCUMENT(Statistics, rows, files, bytes)
FORAGE_DOCUMENT(TableName, database, table)
FORAGE_DOCUMENT(Database, name, location, comment, properties, foreign_location)
FORAGE_DOCUMENT(PartitionTransform, transform, column)
FORAGE_DOCUMENT(Bucketing::SortColumn, name, descending)
FORAGE_DOCUMENT(Bucketing, columns, sorted_by, count)
FORAGE_DOCUMENT(Table, name, kind, columns, partition_columns, format, location, properties,
                view_text, created_seconds, statistics, partitioning, bucketing)
FORAGE_DOCUMENT(Partition, values, format, location, statistics, bucketing)
FORAGE_DOCUMENT(FunctionResource, kind, uri)
FORAGE_DOCUMENT(FunctionDefinition, database, name, class_name, resources)
FORAGE_DOCUMENT(PutDatabase, database)
FORAGE_DOCUMENT(DropDatabase, name)
FORAGE_DOCUMENT(PutTable, table, replaces, renames)
FORAGE_DOCUMENT(DropTable, name, replaces)
FORAGE_DOCUMENT(PutPartition, table, partition)
FORAGE_DOCUMENT(DropPartition, table, values)
FORAGE_DOCUMENT(PutFunction, function)
FORAGE_DOCUMENT(DropFunction, database, name)

namespace {

// In the order of CatalogChange's alternatives.
constexpr std::array<const char*, std::variant_size_v<CatalogChange>> kChangeNames = {
    "put_database",  "drop_database",  "put_table",    "drop_table",
    "put_partition", "drop_partition", "put_function", "drop_function"};

template <std::size_t Index = 0>
CatalogChange ReadChange(const json& json) {
  if constexpr (Index + 1 < kChangeNames.size()) {
    if (!json.contains(kChangeNames[Index])) return ReadChange<Index + 1>(json);
  }
  return json.at(kChangeNames[Index]).get<std::variant_alternative_t<Index, CatalogChange>>();
}

}  // namespace

void to_json(json& json, const CatalogChange& change) {
  std::visit([&](const auto& fields) { json[kChangeNames[change.index()]] = fields; }, change);
}

void from_json(const json& json, CatalogChange& change) { change = ReadChange(json); }

std::string DocumentText(const json& json) {
  try {
    return json.dump();
  } catch (const json::type_error&) {
    throw Error({.cause = "a name, comment or property is not UTF-8 text",
                 .fix = "save the script as UTF-8"});
  }
}

}  // namespace forage
