#include "iceberg/format/schema.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace forage::iceberg {
namespace {

using nlohmann::json;

struct KindRow {
  Kind kind;
  std::string_view name;
  TypeKind hive;
};

// A Hive type becomes the first kind that is listed with it.
constexpr auto kKinds = std::to_array<KindRow>({
    {Kind::kBoolean, "boolean", TypeKind::kBoolean},
    {Kind::kInt, "int", TypeKind::kInt},
    {Kind::kLong, "long", TypeKind::kBigInt},
    {Kind::kFloat, "float", TypeKind::kFloat},
    {Kind::kDouble, "double", TypeKind::kDouble},
    {Kind::kDecimal, "decimal", TypeKind::kDecimal},
    {Kind::kDate, "date", TypeKind::kDate},
    {Kind::kTimestamp, "timestamp", TypeKind::kTimestamp},
    {Kind::kTimestampTz, "timestamptz", TypeKind::kTimestamp},
    {Kind::kTimestampNs, "timestamp_ns", TypeKind::kTimestamp},
    {Kind::kTimestampTzNs, "timestamptz_ns", TypeKind::kTimestamp},
    {Kind::kString, "string", TypeKind::kString},
    {Kind::kTime, "time", TypeKind::kString},
    {Kind::kUuid, "uuid", TypeKind::kString},
    {Kind::kBinary, "binary", TypeKind::kBinary},
    {Kind::kFixed, "fixed", TypeKind::kBinary},
    {Kind::kStruct, "struct", TypeKind::kStruct},
    {Kind::kList, "list", TypeKind::kArray},
    {Kind::kMap, "map", TypeKind::kMap},
    {Kind::kUnknown, "unknown", TypeKind::kVoid},
    {Kind::kUnsupported, "", TypeKind::kVoid},
});

const KindRow& RowOf(Kind kind) { return *std::ranges::find(kKinds, kind, &KindRow::kind); }

Type ParsePrimitive(const std::string& text) {
  const std::size_t open = text.find_first_of("([");
  const auto* row = std::ranges::find(kKinds, text.substr(0, open), &KindRow::name);
  Type type{.kind = row == kKinds.end() ? Kind::kUnsupported : row->kind};
  std::vector<int> numbers;
  if (open != std::string::npos) {
    for (const std::string& part : Split(text.substr(open + 1, text.size() - open - 2), ','))
      numbers.push_back(static_cast<int>(ParseInteger(Trim(part)).value_or(-1)));
  }
  if (type.kind == Kind::kDecimal && numbers.size() == 2 && numbers[0] >= 1 &&
      numbers[0] <= kDecimalPrecisionMax && numbers[1] >= 0 && numbers[1] <= numbers[0]) {
    type.precision = numbers[0];
    type.scale = numbers[1];
  } else if (type.kind == Kind::kFixed && numbers.size() == 1 && numbers[0] > 0) {
    type.length = numbers[0];
  } else if (type.kind == Kind::kUnsupported || type.kind == Kind::kDecimal ||
             type.kind == Kind::kFixed || type.IsNested() || !numbers.empty()) {
    return {.kind = Kind::kUnsupported, .unsupported_name = text};
  }
  return type;
}

std::vector<Field> ParseFields(const json& fields, int depth);

Type ParseType(const json& document, int depth) {
  if (document.is_string()) return ParsePrimitive(document);
  if (depth > kTypeNestingMax)
    throw Error({.cause = fmt::format("a type is nested over {} levels deep", kTypeNestingMax)});
  const auto part = [&](const std::string& name) {
    return Field{.id = document.at(name + "-id"),
                 .name = name,
                 .type = ParseType(document.at(name), depth + 1),
                 .is_required = name == "key" || document.value(name + "-required", false)};
  };
  Type type;
  if (document.at("type") == "list") {
    type.kind = Kind::kList;
    type.fields.push_back(part("element"));
  } else if (document.at("type") == "map") {
    type.kind = Kind::kMap;
    type.fields.push_back(part("key"));
    type.fields.push_back(part("value"));
  } else {
    type.kind = Kind::kStruct;
    type.fields = ParseFields(document.at("fields"), depth + 1);
  }
  return type;
}

std::vector<Field> ParseFields(const json& fields, int depth) {
  std::vector<Field> parsed;
  for (const json& document : fields) {
    const auto given = [&](const char* name) {
      return document.contains(name) && !document.at(name).is_null();
    };
    Field& field = parsed.emplace_back();
    field.id = document.at("id");
    field.name = document.at("name");
    field.type = ParseType(document.at("type"), depth);
    field.is_required = document.at("required");
    if (given("doc")) field.doc = document.at("doc");
    if (given("initial-default")) field.initial_default = document.at("initial-default").dump();
    if (given("write-default")) field.write_default = document.at("write-default").dump();
  }
  return parsed;
}

json TypeJson(const Type& type);

json StructJson(const std::vector<Field>& fields) {
  json list = json::array();
  for (const Field& field : fields) {
    json& item = list.emplace_back(json{{"id", field.id},
                                        {"name", field.name},
                                        {"required", field.is_required},
                                        {"type", TypeJson(field.type)}});
    if (!field.doc.empty()) item["doc"] = field.doc;
    if (!field.initial_default.empty())
      item["initial-default"] = json::parse(field.initial_default);
    if (!field.write_default.empty()) item["write-default"] = json::parse(field.write_default);
  }
  return {{"type", "struct"}, {"fields", std::move(list)}};
}

json TypeJson(const Type& type) {
  if (!type.IsNested()) return type.ToString();
  if (type.kind == Kind::kStruct) return StructJson(type.fields);
  json document = {{"type", type.ToString()}};
  for (const Field& field : type.fields) {
    document[field.name] = TypeJson(field.type);
    document[field.name + "-id"] = field.id;
    if (field.name != "key") document[field.name + "-required"] = field.is_required;
  }
  return document;
}

const Field* FindAmong(const std::vector<Field>& fields, int id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    if (const Field* nested = FindAmong(field.type.fields, id)) return nested;
  }
  return nullptr;
}

std::vector<std::size_t> PathAmong(const std::vector<Field>& fields, int id) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].id == id) return {i};
    if (fields[i].type.kind != Kind::kStruct) continue;
    if (std::vector<std::size_t> path = PathAmong(fields[i].type.fields, id); !path.empty()) {
      path.insert(path.begin(), i);
      return path;
    }
  }
  return {};
}

// The type is a StoredType().
Type NewType(const HiveType& hive, int& last_id) {
  const auto* row = std::ranges::find(kKinds, hive.kind, &KindRow::hive);
  if (row == kKinds.end() || hive.kind == TypeKind::kVoid) {
    throw Error({.cause = "Iceberg has no type for " + hive.ToString(),
                 .fix = "cast the value to another type"});
  }
  Type type{.kind = row->kind, .precision = hive.precision, .scale = hive.scale};
  for (std::size_t i = 0; i < hive.children.size(); ++i) {
    Field& field = type.fields.emplace_back(++last_id);
    field.is_required = type.kind == Kind::kMap && i == 0;
    field.name = type.kind == Kind::kStruct ? hive.field_names[i]
                 : type.kind == Kind::kList ? "element"
                 : field.is_required        ? "key"
                                            : "value";
  }
  for (std::size_t i = 0; i < hive.children.size(); ++i)
    type.fields[i].type = NewType(hive.children[i], last_id);
  return type;
}

}  // namespace

std::string Type::ToString() const {
  if (kind == Kind::kDecimal) return fmt::format("decimal({}, {})", precision, scale);
  if (kind == Kind::kFixed) return fmt::format("fixed[{}]", length);
  return kind == Kind::kUnsupported ? unsupported_name : std::string(RowOf(kind).name);
}

bool Type::operator==(const Type&) const = default;

const Field* TableSchema::FindField(int field_id) const { return FindAmong(fields, field_id); }

std::optional<std::size_t> TableSchema::PositionOf(int field_id) const {
  const auto found = std::ranges::find(fields, field_id, &Field::id);
  return found == fields.end() ? std::nullopt : std::optional(found - fields.begin());
}

std::optional<std::size_t> TableSchema::PositionOf(std::string_view name) const {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
  return found == fields.end() ? std::nullopt : std::optional(found - fields.begin());
}

std::vector<std::size_t> TableSchema::PathTo(int field_id) const {
  return PathAmong(fields, field_id);
}

TableSchema ParseSchema(const json& document) {
  TableSchema schema;
  schema.id = document.value("schema-id", 0);
  schema.fields = ParseFields(document.at("fields"), 0);
  schema.identifier_field_ids = document.value("identifier-field-ids", std::vector<int>());
  return schema;
}

json ToJson(const TableSchema& schema) {
  json document = StructJson(schema.fields);
  document["schema-id"] = schema.id;
  if (!schema.identifier_field_ids.empty())
    document["identifier-field-ids"] = schema.identifier_field_ids;
  return document;
}

HiveType ToHiveType(const Type& type) {
  HiveType hive{.kind = RowOf(type.kind).hive, .precision = type.precision, .scale = type.scale};
  for (const Field& field : type.fields) {
    hive.children.push_back(ToHiveType(field.type));
    if (type.kind == Kind::kStruct) hive.field_names.push_back(ToLower(field.name));
  }
  return hive;
}

Schema ToHiveSchema(const TableSchema& schema) {
  Schema columns;
  for (const Field& field : schema.fields)
    columns.push_back({ToLower(field.name), ToHiveType(field.type), field.doc});
  return columns;
}

HiveType StoredType(const HiveType& type) {
  if (type.IsText()) return {TypeKind::kString};
  if (type.kind == TypeKind::kTinyInt || type.kind == TypeKind::kSmallInt) return {TypeKind::kInt};
  HiveType stored = type;
  for (HiveType& child : stored.children) child = StoredType(child);
  for (std::string& name : stored.field_names) name = ToLower(name);
  return stored;
}

Field NewField(const Column& column, int& last_id) { return NewFields({column}, last_id).front(); }

std::vector<Field> NewFields(const Schema& columns, int& last_id) {
  std::vector<Field> fields;
  for (const Column& column : columns)
    fields.push_back({.id = ++last_id, .name = column.name, .doc = column.comment});
  for (std::size_t i = 0; i < columns.size(); ++i) {
    try {
      fields[i].type = NewType(StoredType(columns[i].type), last_id);
    } catch (const Error& error) {
      error.ThrowAt("column " + columns[i].name);
    }
  }
  return fields;
}

bool CanPromote(const Type& from, const Type& to) {
  if (from.kind == Kind::kDecimal && to.kind == Kind::kDecimal)
    return from.scale == to.scale && from.precision <= to.precision;
  return from == to || (from.kind == Kind::kInt && to.kind == Kind::kLong) ||
         (from.kind == Kind::kFloat && to.kind == Kind::kDouble);
}

}  // namespace forage::iceberg
