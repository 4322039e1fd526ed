#include "formats/avro/avro_types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace forage::avro {
namespace {

void CheckName(const std::string& name) {
  if (IsLegalName(name)) return;
  throw Error({.cause = "Avro does not allow the name " + Quoted(name),
               .fix = "use letters, digits and underscores, with no digit first"});
}

HiveType DecimalTypeOf(const Node& type) {
  // The values of a wider decimal are checked one by one.
  const int precision = std::min(type.precision, kDecimalPrecisionMax);
  if (precision > 0 && type.scale >= 0 && type.scale <= precision)
    return HiveType::Decimal(precision, type.scale);
  throw Error({.cause = fmt::format("Hive has no decimal of precision {} and scale {}",
                                    type.precision, type.scale)});
}

HiveType TextTypeOf(const Node& type) {
  if (type.logical_type != "char" && type.logical_type != "varchar") return {TypeKind::kString};
  return ParseHiveType(fmt::format("{}({})", type.logical_type, type.max_length));
}

HiveType NestedTypeOf(const Node& type, Mapping mapping, int depth);

HiveType StructTypeOf(const Node& record, Mapping mapping, int depth) {
  if (record.fields.empty()) throw Error({.cause = "Hive has no type for a record of no fields"});
  HiveType type{TypeKind::kStruct};
  std::set<std::string> names;
  for (const Field& field : record.fields) {
    if (mapping == Mapping::kHive) CheckName(field.name);
    if (!names.insert(type.field_names.emplace_back(ToLower(field.name))).second) {
      throw Error({.cause = "two fields of a record differ only in case: " + Quoted(field.name)});
    }
    type.children.push_back(NestedTypeOf(*field.type, mapping, depth + 1));
  }
  return type;
}

HiveType UnionTypeOf(const Node& type, Mapping mapping, int depth) {
  const std::vector<const Node*> branches = ValueBranches(type);
  if (branches.empty()) return {TypeKind::kString};
  std::optional<HiveType> common = NestedTypeOf(*branches[0], mapping, depth);
  std::vector<std::string_view> names = {KindName(branches[0]->kind)};
  for (const Node* branch : std::span(branches).subspan(1)) {
    names.push_back(KindName(branch->kind));
    // One struct would not tell which of two records a value was.
    if (branch->kind == Kind::kRecord) common.reset();
    if (common) common = CommonType(*common, NestedTypeOf(*branch, mapping, depth));
  }
  if (common) return *common;
  throw Error({.cause = fmt::format("a union of {} is not supported, as no one type holds them all",
                                    fmt::join(names, ", "))});
}

HiveType NestedTypeOf(const Node& type, Mapping mapping, int depth) {
  if (depth > kTypeNestingMax)
    throw Error({.cause = fmt::format("its type nests over {} deep", kTypeNestingMax)});
  const bool is_hive = mapping == Mapping::kHive;
  switch (type.kind) {
    case Kind::kBoolean:
      return {TypeKind::kBoolean};
    case Kind::kInt:
      return {type.logical_type == "date" ? TypeKind::kDate : TypeKind::kInt};
    case Kind::kLong:
      return {(is_hive ? type.logical_type == "timestamp-millis" : TimeUnitOf(type).has_value())
                  ? TypeKind::kTimestamp
                  : TypeKind::kBigInt};
    case Kind::kFloat:
      return {TypeKind::kFloat};
    case Kind::kDouble:
      return {TypeKind::kDouble};
    case Kind::kBytes:
    case Kind::kFixed:
      if (IsDecimal(type) && (!is_hive || type.kind == Kind::kBytes)) return DecimalTypeOf(type);
      return {TypeKind::kBinary};
    case Kind::kString:
      return TextTypeOf(type);
    case Kind::kRecord:
      return StructTypeOf(type, mapping, depth);
    case Kind::kArray:
      return HiveType::Array(NestedTypeOf(*type.children[0], mapping, depth + 1));
    case Kind::kMap:
      return HiveType::Map({TypeKind::kString},
                           NestedTypeOf(*type.children[0], mapping, depth + 1));
    case Kind::kUnion:
      return UnionTypeOf(type, mapping, depth);
    case Kind::kNull:
    case Kind::kEnum:
      break;
  }
  return {TypeKind::kString};
}

std::optional<HiveType> CommonNestedType(HiveType left, const HiveType& right) {
  for (std::size_t i = 0; i < right.children.size(); ++i) {
    const std::size_t at =
        left.kind != TypeKind::kStruct
            ? i
            : std::ranges::find(left.field_names, right.field_names[i]) - left.field_names.begin();
    if (at == left.children.size()) {
      left.field_names.push_back(right.field_names[i]);
      left.children.push_back(right.children[i]);
    } else if (auto child = CommonType(left.children[at], right.children[i])) {
      left.children[at] = *std::move(child);
    } else {
      return std::nullopt;
    }
  }
  return left;
}

class SchemaWriter {
 public:
  explicit SchemaWriter(const SchemaStyle& style) : style_(style) {}

  nlohmann::ordered_json FieldOf(const Column& column) {
    CheckName(column.name);
    Json field = {{"name", column.name}, {"type", Nullable(column.type)}};
    if (!column.comment.empty()) field["doc"] = column.comment;
    field["default"] = nullptr;
    return field;
  }

 private:
  using Json = nlohmann::ordered_json;

  Json Nullable(const HiveType& type) {
    return type.kind == TypeKind::kVoid ? Json("null") : Json::array({"null", TypeOf(type)});
  }

  Json TypeOf(const HiveType& type) {
    const auto logical = [](const char* base, const std::string& name) {
      return Json{{"type", base}, {"logicalType", name}};
    };
    Json json;
    switch (type.kind) {
      case TypeKind::kTinyInt:
      case TypeKind::kSmallInt:
        return "int";
      case TypeKind::kBigInt:
        return "long";
      case TypeKind::kBinary:
        return "bytes";
      case TypeKind::kBoolean:
      case TypeKind::kInt:
      case TypeKind::kFloat:
      case TypeKind::kDouble:
      case TypeKind::kString:
        return type.ToString();
      case TypeKind::kChar:
      case TypeKind::kVarchar:
        json = logical("string", type.kind == TypeKind::kChar ? "char" : "varchar");
        json["maxLength"] = type.length;
        return json;
      case TypeKind::kDecimal:
        json = logical("bytes", "decimal");
        json["precision"] = type.precision;
        json["scale"] = type.scale;
        return json;
      case TypeKind::kDate:
        return logical("int", "date");
      case TypeKind::kTimestamp:
        return logical("long", style_.timestamp_type);
      case TypeKind::kArray:
        return {{"type", "array"}, {"items", Nullable(type.children[0])}};
      case TypeKind::kMap:
        if (type.children[0].kind != TypeKind::kString) {
          throw Error({.cause = "Avro cannot hold " + type.ToString(),
                       .fix = "make the map's keys STRING"});
        }
        return {{"type", "map"}, {"values", Nullable(type.children[1])}};
      case TypeKind::kStruct:
        return RecordOf(type);
      default:
        throw Error({.cause = "Avro cannot hold " + type.ToString(), .fix = "CAST it to a string"});
    }
  }

  // Hive finds the record in a union by its name, so the names must be those that Hive would give.
  Json RecordOf(const HiveType& type) {
    Json fields = Json::array();
    for (std::size_t i = 0; i < type.children.size(); ++i)
      fields.push_back(FieldOf({type.field_names[i], type.children[i]}));
    Json record = {{"type", "record"}, {"name", fmt::format("record_{}", records_++)}};
    if (!style_.name_space.empty()) record["namespace"] = "";
    record["fields"] = std::move(fields);
    return record;
  }

  const SchemaStyle& style_;
  int records_ = 0;
};

}  // namespace

HiveType HiveTypeOf(const Node& type, Mapping mapping) { return NestedTypeOf(type, mapping, 0); }

const Node& RecordIn(const Node& schema) {
  const std::vector<const Node*> branches = ValueBranches(schema);
  if (branches.size() == 1 && branches[0]->kind == Kind::kRecord && !branches[0]->fields.empty())
    return *branches[0];
  throw Error({.cause = fmt::format("rows need an Avro record with fields, and the schema is {}",
                                    schema.kind == Kind::kRecord
                                        ? "one with none"
                                        : "of the type " + std::string(KindName(schema.kind)))});
}

Schema ColumnsOf(const Node& record, Mapping mapping) {
  Schema columns;
  for (const Field& field : RecordIn(record).fields) {
    CheckName(field.name);
    try {
      columns.push_back({ToLower(field.name), HiveTypeOf(*field.type, mapping), field.doc});
    } catch (const Error& error) {
      error.ThrowAt("field " + field.name);
    }
  }
  return columns;
}

std::optional<HiveType> CommonType(const HiveType& left, const HiveType& right) {
  if (left == right) return left;
  if (left.IsNested())
    return left.kind == right.kind ? CommonNestedType(left, right) : std::nullopt;
  if (left.IsText() && right.IsText()) return HiveType{TypeKind::kString};
  if (left.IsInteger() && right.IsInteger()) return left.kind > right.kind ? left : right;
  const auto fits_double = [](const HiveType& type) {
    return type.IsFloating() || (type.IsInteger() && type.kind != TypeKind::kBigInt);
  };
  if (fits_double(left) && fits_double(right)) return HiveType{TypeKind::kDouble};
  if (left.kind != TypeKind::kDecimal || right.kind != TypeKind::kDecimal) return std::nullopt;
  const int scale = std::max(left.scale, right.scale);
  const int digits = std::max(left.precision - left.scale, right.precision - right.scale) + scale;
  return digits <= kDecimalPrecisionMax ? std::optional(HiveType::Decimal(digits, scale))
                                        : std::nullopt;
}

HiveType WithPlainText(HiveType type) {
  if (type.IsText()) return {TypeKind::kString};
  for (HiveType& child : type.children) child = WithPlainText(std::move(child));
  return type;
}

std::optional<TimeUnit> TimeUnitOf(const Node& type) {
  constexpr std::string_view kLocal = "local-";
  if (type.kind != Kind::kLong) return std::nullopt;
  std::string_view name = type.logical_type;
  const bool is_instant = !name.starts_with(kLocal);
  if (!is_instant) name.remove_prefix(kLocal.size());
  if (name == "timestamp-millis") return TimeUnit{1000, is_instant};
  if (name == "timestamp-micros") return TimeUnit{1'000'000, is_instant};
  if (name == "timestamp-nanos") return TimeUnit{1'000'000'000, is_instant};
  return std::nullopt;
}

bool IsDecimal(const Node& type) {
  return type.logical_type == "decimal" && (type.kind == Kind::kBytes || type.kind == Kind::kFixed);
}

std::string SchemaJsonOf(const Schema& columns, const SchemaStyle& style) {
  nlohmann::ordered_json record = {{"type", "record"}, {"name", style.name}};
  if (!style.name_space.empty()) record["namespace"] = style.name_space;
  if (!style.doc.empty()) record["doc"] = style.doc;
  SchemaWriter writer(style);
  for (const Column& column : columns) {
    try {
      record["fields"].push_back(writer.FieldOf(column));
    } catch (const Error& error) {
      error.ThrowAt("column " + column.name);
    }
  }
  return record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// The specification allows only ASCII, and Java any letter.
bool IsLegalName(std::string_view name) {
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(name);
  for (std::int32_t i = 0; i < text.length(); ++i) {
    if (text[i] != '_' && (i == 0 ? u_isalpha(text[i]) : u_isalnum(text[i])) == 0) return false;
  }
  return !name.empty();
}

}  // namespace forage::avro
