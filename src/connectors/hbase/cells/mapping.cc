#include "connectors/hbase/cells/mapping.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "connectors/hbase/table_name.h"

namespace forage::hbase {
namespace {

bool HasBinaryForm(const HiveType& type) {
  return type.IsInteger() || type.IsFloating() || type.kind == TypeKind::kBoolean ||
         type.kind == TypeKind::kBinary;
}

// What the table's properties say about all of its entries.
struct MappingStyle {
  bool is_binary = false;
  bool has_prefixes = true;
  bool hides_prefixes = false;
};

MappingStyle StyleOf(const Properties& properties) {
  for (const auto& [name, value] : properties) {
    const bool needs_java =
        name == "hbase.composite.key.class" || name == "hbase.composite.key.factory" ||
        name == "hbase.struct.serialization.class" ||
        (name == "hbase.struct.autogenerate" && IsTrueProperty(properties, name)) ||
        name.ends_with("serialization.type");
    if (!needs_java) continue;
    throw Error({name, "this property needs Java classes, and is not supported",
                 "remove it; a struct column maps to a key or a cell without it"});
  }
  const std::string storage = FindProperty(properties, kStorageTypeProperty).value_or("");
  if (!storage.empty() && storage != "string" && storage != "binary")
    throw Error({kStorageTypeProperty, "it is " + Quoted(storage), "give string or binary"});
  constexpr const char* kMatching = "hbase.columns.mapping.regex.matching";
  return {.is_binary = storage == "binary",
          .has_prefixes = !properties.contains(kMatching) || IsTrueProperty(properties, kMatching),
          .hides_prefixes = IsTrueProperty(properties, "hbase.columns.mapping.prefix.hide")};
}

// `word` is "-", or starts "string" or "binary".
bool IsStoredAsBinary(std::string_view word, const HiveType& type, const MappingStyle& style) {
  if (word == "-") return style.is_binary && HasBinaryForm(type);
  if (!word.empty() && std::string_view("string").starts_with(word)) return false;
  if (word.empty() || !std::string_view("binary").starts_with(word))
    throw Error({.cause = "there is no storage type " + Quoted(word), .fix = "write #s or #b"});
  if (HasBinaryForm(type) || type.IsText() || type.IsNested()) return HasBinaryForm(type);
  throw Error({.cause = fmt::format("Hive has no binary form of a {}", type.ToString()),
               .fix = "write #s to store it as text"});
}

MappedColumn ParsePlace(const std::string& place, const MappingStyle& style) {
  if (place == ":key") return {.role = ColumnRole::kKey};
  if (place == ":timestamp") return {.role = ColumnRole::kTimestamp};
  const std::vector<std::string> names = Split(place, ':');
  if (names.size() != 2 || names[0].empty()) {
    throw Error({.cause = "it is not a place in an HBase row",
                 .fix = "write :key, :timestamp, FAMILY:QUALIFIER, or FAMILY: for a map"});
  }
  CheckFamilyName(names[0]);
  MappedColumn column{.family = names[0], .qualifier = names[1]};
  if (style.has_prefixes && column.qualifier.ends_with(".*")) {
    column.qualifier.resize(column.qualifier.size() - 2);
  } else if (!column.qualifier.empty()) {
    return column;
  }
  column.role = ColumnRole::kFamily;
  column.hides_prefix = style.hides_prefixes;
  return column;
}

MappedColumn ParseEntry(const std::string& entry, const HiveType& type, const MappingStyle& style) {
  const std::size_t mark = entry.find('#');
  MappedColumn column = ParsePlace(entry.substr(0, mark), style);
  std::vector<std::string> storage =
      Split(mark == std::string::npos ? "-" : entry.substr(mark + 1), ':');
  if (column.role == ColumnRole::kTimestamp && type.kind != TypeKind::kBigInt &&
      type.kind != TypeKind::kTimestamp) {
    throw Error({.cause = "its column is a " + type.ToString(),
                 .fix = "map a bigint or a timestamp there"});
  }
  if (column.role != ColumnRole::kFamily) {
    if (storage.size() != 1)
      throw Error({.cause = "it needs one storage type", .fix = "write #s or #b"});
    column.is_binary = IsStoredAsBinary(storage[0], type, style);
    return column;
  }
  if (type.kind != TypeKind::kMap) {
    throw Error({.cause = "a whole family needs a map, but its column is a " + type.ToString(),
                 .fix = "name one qualifier after the colon"});
  }
  if (mark == std::string::npos) storage.emplace_back("-");
  if (storage.size() != 2) {
    throw Error({.cause = "a family needs two storage types, for the map's keys and its values",
                 .fix = "write #s:b or the like"});
  }
  column.has_binary_qualifiers = IsStoredAsBinary(storage[0], type.children[0], style);
  column.is_binary = IsStoredAsBinary(storage[1], type.children[1], style);
  return column;
}

std::vector<std::string> EntriesOf(const Schema& schema, const Properties& properties) {
  std::vector<std::string> entries;
  if (const auto text = FindProperty(properties, kMappingProperty)) {
    for (const std::string& entry : Split(*text, ',')) entries.emplace_back(Trim(entry));
    while (!entries.empty() && entries.back().empty()) entries.pop_back();  // As Java splits.
  } else {
    for (std::size_t i = 1; i < schema.size(); ++i) entries.push_back(fmt::format("f:q{}", i));
  }
  if (!KeyPosition(entries)) entries.insert(entries.begin(), ":key");
  if (entries.size() == schema.size()) return entries;
  throw Error(
      {kMappingProperty,
       fmt::format("it has {}, counting :key, for {}: {}", Counted(std::ssize(entries), "place"),
                   Counted(std::ssize(schema), "column"), Join(ColumnNames(schema), ", ")),
       "give one for each column, in their order"});
}

ColumnMapping Completed(ColumnMapping mapping) {
  std::set<std::string> families;
  for (const MappedColumn& column : mapping.columns) {
    if (!column.family.empty()) families.insert(column.family);
  }
  if (families.empty()) {
    throw Error({.cause = "there is no column beside the key, and HBase cannot hold a bare key",
                 .fix = "add a column, even a constant one"});
  }
  mapping.families.assign(families.begin(), families.end());
  return mapping;
}

}  // namespace

std::optional<std::size_t> KeyPosition(const std::vector<std::string>& entries) {
  const auto key = std::ranges::find_if(entries, [](const std::string& entry) {
    return Trim(std::string_view(entry).substr(0, entry.find('#'))) == ":key";
  });
  return key == entries.end() ? std::nullopt : std::optional<std::size_t>(key - entries.begin());
}

ColumnMapping ParseMapping(const Schema& schema, const Properties& properties) {
  const MappingStyle style = StyleOf(properties);
  const std::vector<std::string> entries = EntriesOf(schema, properties);
  ColumnMapping mapping{
      .schema = schema, .key_column = KeyPosition(entries).value_or(0), .properties = properties};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    try {
      const MappedColumn column = ParseEntry(entries[i], schema[i].type, style);
      if (column.family.empty() &&
          std::ranges::count(mapping.columns, column.role, &MappedColumn::role) > 0) {
        throw Error({.cause = "it stands twice", .fix = "map one column there"});
      }
      mapping.columns.push_back(column);
    } catch (const Error& error) {
      error.ThrowAt(fmt::format("{}, {} for column {}", kMappingProperty, Quoted(entries[i]),
                                schema[i].name));
    }
  }
  return Completed(std::move(mapping));
}

ColumnMapping MappingByName(const Schema& schema, const std::string& family, bool is_binary) {
  CheckFamilyName(family);
  ColumnMapping mapping{.schema = schema};
  for (const Column& column : schema) {
    MappedColumn& mapped = mapping.columns.emplace_back(
        mapping.columns.empty() ? MappedColumn{.role = ColumnRole::kKey}
                                : MappedColumn{.family = family, .qualifier = column.name});
    mapped.is_binary =
        column.type.kind == TypeKind::kBinary || (is_binary && HasBinaryForm(column.type));
  }
  return Completed(std::move(mapping));
}

}  // namespace forage::hbase
