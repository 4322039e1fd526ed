#include "iceberg/table/scan/field_binder.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/local_clock.h"
#include "formats/read/text_repair.h"
#include "types/value_parse.h"

namespace forage::iceberg {
namespace {

using nlohmann::json;

constexpr const char* kNameMappingKey = "schema.name-mapping.default";

template <typename Number>
ValueAppender NumberAppender(Number number) {
  return [number](ColumnBuilder& column) { column.Append(number); };
}

ValueAppender BytesAppender(std::string bytes) {
  return [bytes = std::move(bytes)](ColumnBuilder& column) { column.AppendBytes(bytes); };
}

void AddMappedNames(const json& fields, int depth, std::map<int, std::vector<std::string>>& names) {
  if (depth > 2 * kTypeNestingMax) throw Error({.cause = "the name mapping nests too deeply"});
  for (const json& field : fields) {
    if (field.value("field-id", json()).is_number())
      field.at("names").get_to(names[field["field-id"]]);
    if (field.contains("fields")) AddMappedNames(field["fields"], depth + 1, names);
  }
}

template <typename Parsed>
Parsed ParsedDefault(const std::optional<Parsed>& value) {
  if (!value) throw Error({.cause = "its default is not a value of its type"});
  return *value;
}

std::string BytesOfHex(const std::string& hex) {
  std::string escaped;
  for (std::size_t i = 0; i < hex.size(); i += 2) escaped += '%' + hex.substr(i, 2);
  return PercentDecode(escaped);
}

// The specification's JSON form of a primitive value.
Value DefaultValue(const json& value, const Type& type) {
  if (type.kind == Kind::kBoolean) return std::int64_t{value.get<bool>() ? 1 : 0};
  if (type.kind == Kind::kInt || type.kind == Kind::kLong) return value.get<std::int64_t>();
  if (type.IsFloating() && value.is_number()) return value.get<double>();
  std::string text = value.get<std::string>();
  if (type.IsFloating()) return ParsedDefault(ParseDouble(text));
  if (type.kind == Kind::kString) return text;
  if (type.kind == Kind::kDecimal)
    return ParsedDefault(ParseDecimal(text, type.precision, type.scale));
  if (type.kind == Kind::kDate) return std::int64_t{ParsedDefault(ParseDate(text))};
  if (type.kind != Kind::kTime && !type.IsTimestamp()) return BytesOfHex(ReplaceAll(text, "-", ""));

  if (type.kind == Kind::kTime) text.insert(0, "1970-01-01T");
  if (text.ends_with("+00:00")) text.resize(text.size() - 6);
  if (text.find('T') == std::string::npos) text += "T00:00";  // It was a date.
  if (std::ranges::count(text, ':') == 1) text += ":00";
  const Int128 nanos = ParsedDefault(ParseTimestamp(ReplaceAll(text, "T", " "))).ToNanos();
  return static_cast<std::int64_t>(nanos / (kNanosPerSecond / UnitsPerSecond(type)));
}

ValueAppender DefaultAppender(const json& value, const Type& type, const std::string& timezone) {
  if (value.is_null()) return AppenderOf({}, type, timezone);
  if (!type.IsNested()) return AppenderOf(DefaultValue(value, type), type, timezone);
  std::vector<std::pair<std::size_t, ValueAppender>> parts;
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    const Field& field = type.fields[i];
    if (type.kind == Kind::kStruct) {
      const json own = field.initial_default.empty() ? json() : json::parse(field.initial_default);
      parts.emplace_back(
          i, DefaultAppender(value.value(std::to_string(field.id), own), field.type, timezone));
      continue;
    }
    for (const json& item :
         type.kind == Kind::kList ? value : value.at(i == 0 ? "keys" : "values")) {
      parts.emplace_back(i, DefaultAppender(item, field.type, timezone));
    }
  }
  if (type.kind == Kind::kMap && value.at("keys").size() != value.at("values").size()) {
    throw Error({.cause = "its default has not as many keys as values"});
  }
  return [parts = std::move(parts)](ColumnBuilder& column) {
    for (const auto& [child, append] : parts) append(column.children()[child]);
    column.EndValue();
  };
}

const Type* FindUnsupported(const Type& type) {
  if (type.kind == Kind::kUnsupported) return &type;
  for (const Field& field : type.fields) {
    if (const Type* found = FindUnsupported(field.type)) return found;
  }
  return nullptr;
}

}  // namespace

ValueAppender AppenderOf(const Value& value, const Type& type, const std::string& timezone) {
  if (IsNull(value)) return [](ColumnBuilder& column) { column.AppendNull(); };
  if (const auto* unscaled = std::get_if<Int128>(&value)) return NumberAppender(*unscaled);
  if (const auto* real = std::get_if<double>(&value)) {
    return type.kind == Kind::kFloat ? NumberAppender(static_cast<float>(*real))
                                     : NumberAppender(*real);
  }
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.kind == Kind::kUuid) return BytesAppender(UuidText(*bytes));
    if (type.kind != Kind::kString) return BytesAppender(*bytes);
    return BytesAppender(std::string(TextRepair(nullptr).AsUtf8(*bytes)));
  }
  const std::int64_t number = std::get<std::int64_t>(value);
  if (type.kind == Kind::kBoolean) return NumberAppender(static_cast<std::uint8_t>(number));
  if (type.kind == Kind::kLong) return NumberAppender(number);
  if (type.kind == Kind::kTime) return BytesAppender(TimeOfDayText(number, 6));
  if (!type.IsTimestamp()) return NumberAppender(static_cast<std::int32_t>(number));
  const auto time = Timestamp::FromNanos(Int128{number} * (kNanosPerSecond / UnitsPerSecond(type)));
  if (!IsPlausibleTime(time.seconds)) {
    return [](ColumnBuilder& column) { AppendMisfit(Misfits::kRefuse, column); };
  }
  return NumberAppender((type.IsInstant() ? LocalClock(timezone, true).At(time) : time).ToNanos());
}

void CheckReadable(const Field& field) {
  if (const Type* type = FindUnsupported(field.type)) {
    throw Error({.place = "column " + field.name,
                 .cause = fmt::format("Iceberg's type {} is not supported", type->ToString()),
                 .fix = "select only the other columns"});
  }
}

bool FitsPartitionValues(const Metadata& metadata, const Field& field) {
  const Field* newest = metadata.FindField(field.id);
  return newest != nullptr && newest->type.IsTimestamp() == field.type.IsTimestamp();
}

std::optional<std::size_t> IdentityPosition(const PartitionSpec& spec, int field_id) {
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    if (field.source_id == field_id && field.transform.kind == Transform::Kind::kIdentity) return i;
  }
  return std::nullopt;
}

FieldBinder::FieldBinder(const Metadata& metadata) : metadata_(metadata) {
  const std::optional<std::string> mapping = FindProperty(metadata.properties, kNameMappingKey);
  try {
    if (mapping) AddMappedNames(json::parse(*mapping), 0, names_);
  } catch (const json::exception& error) {
    throw Error({.place = fmt::format("property {}", kNameMappingKey), .cause = error.what()});
  }
}

const Value* FieldBinder::IdentityValue(const Field& field, const DataFile& file) const {
  const auto position = IdentityPosition(metadata_.SpecWithId(file.spec_id), field.id);
  return position && FitsPartitionValues(metadata_, field) ? &file.partition.at(*position)
                                                           : nullptr;
}

FieldById FieldBinder::Bind(const Field& field, const DataFile& file,
                            const std::string& timezone) const {
  FieldById bound{.id = field.id,
                  .type = ToHiveType(field.type),
                  .is_instant = field.type.IsInstant(),
                  .is_uuid = field.type.kind == Kind::kUuid};
  for (const Field& child : field.type.fields)
    bound.children.push_back(Bind(child, file, timezone));
  if (const Value* value = IdentityValue(field, file)) {
    bound.append_missing = AppenderOf(*value, field.type, timezone);
    return bound;
  }
  if (const auto names = names_.find(field.id); names != names_.end()) bound.names = names->second;
  if (field.initial_default.empty()) return bound;
  try {
    bound.append_missing =
        DefaultAppender(json::parse(field.initial_default), field.type, timezone);
  } catch (const json::exception&) {
    throw Error(
        {.place = "column " + field.name, .cause = "its default is not a value of its type"});
  } catch (const Error& error) {
    error.ThrowAt("column " + field.name);
  }
  return bound;
}

}  // namespace forage::iceberg
