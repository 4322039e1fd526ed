#include "connectors/mysql/innodb/table_definition.h"

#include <arrow/result.h>
#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/text.h"

namespace forage::innodb {
namespace {

using Json = nlohmann::json;

// Values of a column's "hidden". The others are the engine's own and those of functional indexes.
constexpr int kVisibleColumn = 1;
constexpr int kInvisibleColumn = 4;

const std::map<std::string, std::uint32_t> kSystemFieldBytes = {
    {"DB_ROW_ID", 6}, {"DB_TRX_ID", 6}, {"DB_ROLL_PTR", 7}};

[[noreturn]] void FailDefinition() { FailDamaged("the table's definition is malformed"); }

// An object's "se_private_data": name=value;name=value;
class EngineData {
 public:
  explicit EngineData(const Json& object) {
    for (const std::string& item : Split(object.at("se_private_data").get<std::string>(), ';')) {
      const std::size_t equals = item.find('=');
      if (equals != std::string::npos) values_[item.substr(0, equals)] = item.substr(equals + 1);
    }
  }

  bool Has(const std::string& name) const { return values_.contains(name); }

  template <typename Integer>
  Integer Number(const std::string& name) const {
    return Parse<Integer>(Has(name) ? values_.at(name) : "", 10);
  }

  std::string Bytes(const std::string& name) const {
    std::string bytes;
    const std::string_view hex = values_.at(name);
    for (std::size_t at = 0; at < hex.size(); at += 2)
      bytes += static_cast<char>(Parse<std::uint8_t>(hex.substr(at, 2), 16));
    return bytes;
  }

 private:
  template <typename Integer>
  static Integer Parse(std::string_view text, int base) {
    Integer number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    if (error != std::errc() || end != text.end()) FailDefinition();
    return number;
  }

  std::map<std::string, std::string> values_;
};

// The server copies the bytes of binary defaults and members into the document as they are.
std::string WithValidUtf8(std::string text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t size = std::max(1, std::countl_one(static_cast<std::uint8_t>(text[at])));
    const bool is_valid =
        Read8(&text[at]) < 0x80 || IsValidUtf8(std::string_view(text).substr(at, size));
    if (!is_valid) text[at] = '?';
    at += is_valid ? size : 1;
  }
  return text;
}

StoredColumn ParseColumn(const Json& column) {
  const auto name = column.at("name").get<std::string>();
  DeclaredType type{.number = column.at("type"),
                    .length = column.at("char_length"),
                    .scale = column.at("numeric_scale"),
                    .is_unsigned = column.at("is_unsigned"),
                    .is_zero_filled = column.at("is_zerofill"),
                    .collation = column.at("collation_id")};
  for (const Json& member : column.at("elements")) {
    const std::string base64 = ReplaceAll(member.at("name").get<std::string>(), "\n", "");
    const arrow::Result<std::string> bytes = arrow::util::base64_decode(base64);
    if (!bytes.ok()) FailDefinition();
    type.members.push_back(*bytes);
  }
  StoredColumn stored = Placing([&] { return "column " + Printable(name); },
                                [&] { return StoredColumn(name, std::move(type)); });
  stored.column.comment = column.at("comment");
  stored.is_virtual = column.at("is_virtual");
  stored.is_auto_increment = column.value("is_auto_increment", false);
  return stored;
}

FieldShape ShapeOf(const Json& column, const StoredColumn& stored) {
  const auto system = kSystemFieldBytes.find(stored.column.name);
  if (system != kSystemFieldBytes.end()) return {system->second};
  FieldShape shape = stored.Shape();
  const EngineData data(column);
  shape.is_nullable = column.at("is_nullable");
  if (data.Has("version_added")) shape.added_in = data.Number<std::uint8_t>("version_added");
  if (data.Has("version_dropped")) shape.dropped_in = data.Number<std::uint8_t>("version_dropped");
  shape.is_null_by_default = data.Has("default_null");
  if (data.Has("default") && shape.dropped_in == FieldShape::kNever) {
    shape.default_value = data.Bytes("default");
    if (shape.fixed_bytes != 0 && shape.default_value->size() != shape.fixed_bytes)
      FailDefinition();
  }
  return shape;
}

// A record holds the key, two fields of the engine's, and then the other columns: in the table's
// order, or once that has changed instantly, in the order that each column states.
IndexShape LayOutFields(const Json& table, std::vector<StoredColumn>& columns) {
  const Json& described = table.at("columns");
  IndexShape shape;
  std::vector<bool> is_placed(columns.size());
  const auto place = [&](std::size_t i) {
    if (is_placed[i]) FailDefinition();
    is_placed[i] = true;
    columns[i].field = shape.fields.size();
    shape.fields.push_back(ShapeOf(described[i], columns[i]));
  };
  for (const Json& element : table.at("indexes").at(0).at("elements")) {
    const std::size_t i = element.at("column_opx");
    const std::uint32_t bytes = element.at("length");
    if (i >= columns.size()) FailDefinition();
    const StoredColumn& column = columns[i];
    if (column.form >= StoredForm::kLong ||
        (column.form >= StoredForm::kPadded && bytes < column.declared.length)) {
      shape.fields.push_back(column.Shape(bytes));  // A prefix: the whole value follows later.
    } else {
      place(i);
    }
    if (column.column.name == "DB_TRX_ID") shape.key_fields = shape.fields.size() - 1;
    if (column.column.name == "DB_ROLL_PTR") break;
  }
  if (shape.key_fields == 0) FailDefinition();

  std::multimap<std::size_t, std::size_t> by_position;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_placed[i] || columns[i].is_virtual) continue;
    const EngineData data(described[i]);
    // The higher bits give the position of a prefix.
    by_position.emplace(
        data.Has("physical_pos") ? data.Number<std::uint32_t>("physical_pos") & 0x7FFF : i, i);
  }
  for (const auto& [position, i] : by_position) place(i);
  return shape;
}

// `owner` is the table, or a partition with none below it.
PartDefinition ParsePart(const Json& owner, std::size_t first_version_columns) {
  const EngineData index(owner.at("indexes").at(0));
  PartDefinition part{.index = {index.Number<std::uint32_t>("space_id"),
                                index.Number<std::uint64_t>("id"),
                                index.Number<std::uint32_t>("root")}};
  const EngineData data(owner);
  if (data.Has("instant_col")) {
    const auto original_columns = data.Number<std::size_t>("instant_col");
    if (original_columns > first_version_columns) FailDefinition();
    part.appended_fields = first_version_columns - original_columns;
  }
  return part;
}

std::vector<PartDefinition> ParseParts(const Json& table, std::size_t first_version_columns) {
  if (table.at("partitions").empty()) return {ParsePart(table, first_version_columns)};
  std::vector<PartDefinition> parts;
  const auto add = [&](const Json& partition) {
    parts.push_back(ParsePart(partition, first_version_columns));
    parts.back().name = partition.at("name");
  };
  for (const Json& partition : table.at("partitions")) {
    const auto below = partition.find("subpartitions");
    if (below == partition.end() || below->empty()) {
      add(partition);
    } else {
      std::for_each(below->begin(), below->end(), add);
    }
  }
  return parts;
}

TableDefinition ParseTable(const Json& table) {
  TableDefinition definition{
      .database = table.at("schema_ref"), .name = table.at("name"), .comment = table.at("comment")};
  const Json& described = table.at("columns");
  if (!described.is_array()) FailDefinition();
  std::vector<StoredColumn> columns;
  std::transform(described.begin(), described.end(), std::back_inserter(columns), ParseColumn);
  definition.shape = LayOutFields(table, columns);
  std::size_t first_version_columns = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const StoredColumn& column = columns[i];
    const bool is_system = kSystemFieldBytes.contains(column.column.name);
    if (!is_system && !column.is_virtual && definition.shape.fields[column.field].added_in == 0)
      ++first_version_columns;
    const int hidden = described[i].at("hidden");
    if (!is_system && (hidden == kVisibleColumn || hidden == kInvisibleColumn))
      definition.columns.push_back(column);
  }
  if (definition.columns.empty()) FailDefinition();
  definition.parts = ParseParts(table, first_version_columns);
  return definition;
}

}  // namespace

TableDefinition ParseTableDefinition(const std::string& document) try {
  return ParseTable(Json::parse(WithValidUtf8(document)).at("dd_object"));
} catch (const Json::exception&) {
  FailDefinition();
}

}  // namespace forage::innodb
