#include "iceberg/table/write/definition.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "hiveql/statements/statement.h"
#include "iceberg/table/write/property_checks.h"
#include "types/column_lookup.h"

namespace forage::iceberg {
namespace {

class SchemaEvolution {
 public:
  SchemaEvolution(const DefinitionChange& change, int& last_id)
      : change_(change), last_id_(last_id) {}

  std::vector<Field> Evolve(std::vector<Field> old_fields, const Schema& columns, bool is_top) {
    for (Field& field : old_fields) {
      const auto rename = change_.renames.find(ToLower(field.name));
      if (is_top && rename != change_.renames.end()) field.name = rename->second;
    }
    const ColumnLookup in_old(old_fields);
    std::vector<Field> fields;
    for (const Column& column : columns) {
      const std::optional<std::size_t> old = in_old.Find(column.name);
      fields.push_back(old ? Evolve(old_fields[*old], column) : NewField(column, last_id_));
      if (is_top) fields.back().doc = column.comment;
    }
    return fields;
  }

 private:
  Field Evolve(Field field, const Column& column) {
    const HiveType wanted = StoredType(column.type);
    const HiveType present = ToHiveType(field.type);
    if (present == wanted) return field;
    std::vector<Field>& parts = field.type.fields;
    if (present.kind == wanted.kind && wanted.kind == TypeKind::kStruct) {
      Schema members;
      for (std::size_t i = 0; i < wanted.children.size(); ++i)
        members.push_back({wanted.field_names[i], wanted.children[i]});
      parts = Evolve(parts, members, /*is_top=*/false);
      return field;
    }
    const bool keeps_key = wanted.kind != TypeKind::kMap || present.children.empty() ||
                           present.children[0] == wanted.children[0];
    if (present.kind == wanted.kind && wanted.IsNested() && keeps_key) {
      parts.back() = Evolve(parts.back(), {parts.back().name, wanted.children.back()});
      return field;
    }
    int last_id = last_id_;
    Field added = NewField(column, last_id);
    if (!wanted.IsNested() && CanPromote(field.type, added.type)) {
      field.type = added.type;
      return field;
    }
    last_id_ = last_id;
    if (change_.replaces_rows) return added;
    throw Error({.cause = fmt::format("Iceberg cannot change {} from {} to {}", column.name,
                                      present.ToString(), wanted.ToString()),
                 .fix =
                     "an INT may become a BIGINT, a FLOAT a DOUBLE, and a DECIMAL may gain digits "
                     "before its point; otherwise add a column, and fill it with UPDATE"});
  }

  const DefinitionChange& change_;
  int& last_id_;
};

void SetIdentifier(const std::vector<std::string>& names, TableSchema& schema) {
  for (Field& field : schema.fields) {
    if (std::ranges::count(schema.identifier_field_ids, field.id) > 0) field.is_required = false;
  }
  schema.identifier_field_ids.clear();
  for (const std::string& name : names) {
    Field& field = schema.fields.at(schema.PositionOf(name).value_or(SIZE_MAX));
    field.is_required = true;
    schema.identifier_field_ids.push_back(field.id);
  }
}

void ApplyColumns(const Schema& columns, const DefinitionChange& change, Metadata& metadata) {
  TableSchema schema = metadata.schemas.empty() ? TableSchema() : metadata.schema();
  const bool is_new = schema.fields.empty();
  schema.fields = is_new ? NewFields(columns, metadata.last_column_id)
                         : SchemaEvolution(change, metadata.last_column_id)
                               .Evolve(schema.fields, columns, /*is_top=*/true);
  // The rest of a key identifies no row, and an engine that upserts by it would lose rows.
  if (!std::ranges::all_of(schema.identifier_field_ids,
                           [&](int id) { return schema.FindField(id) != nullptr; }))
    SetIdentifier({}, schema);
  if (change.identifier) SetIdentifier(*change.identifier, schema);
  schema.id = 0;
  for (const TableSchema& known : metadata.schemas) {
    if (known.fields == schema.fields &&
        known.identifier_field_ids == schema.identifier_field_ids) {
      metadata.current_schema_id = known.id;
      return;
    }
    schema.id = std::max(schema.id, known.id + 1);
  }
  metadata.current_schema_id = metadata.schemas.emplace_back(std::move(schema)).id;
}

const Field& PartitionSource(const TableSchema& schema, const std::string& name) {
  if (const auto position = schema.PositionOf(name)) return schema.fields[*position];
  throw Error({.cause = "there is no column " + Quoted(name) + " to partition by",
               .fix = NearNameHint(name, ColumnNames(ToHiveSchema(schema)))});
}

PartitionField FieldFor(const PartitionTransform& given, Metadata& metadata) {
  const Field& source = PartitionSource(metadata.schema(), given.column);
  const Transform transform = Transform::Parse(given.transform);
  if (!transform.Accepts(source.type)) {
    throw Error({.cause = fmt::format("a table cannot be partitioned by {} of the type {}",
                                      given.ToString(), ToHiveType(source.type).ToString()),
                 .fix = "year, month, day and hour take times; bucket and truncate take integers, "
                        "decimals and strings"});
  }
  std::set<std::string> taken;
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.source_id == source.id && field.transform == transform) return field;
      taken.insert(field.name);
    }
  }
  std::string name = source.name;
  if (transform.kind != Transform::Kind::kIdentity)
    name +=
        '_' + ReplaceAll(given.transform.substr(0, given.transform.find('[')), "truncate", "trunc");
  while (taken.contains(name) || (name != source.name && metadata.schema().PositionOf(name)))
    name += '_';
  return {source.id, ++metadata.last_partition_id, name, transform};
}

void ApplyPartitioning(const std::vector<PartitionTransform>& partitioning, Metadata& metadata) {
  PartitionSpec spec;
  for (const PartitionTransform& given : partitioning) {
    if (std::ranges::count(partitioning, given) > 1)
      throw Error({.cause = "the partitioning has " + given.ToString() + " twice"});
    PartitionField field = FieldFor(given, metadata);
    while (std::ranges::count(spec.fields, field.name, &PartitionField::name) > 0)
      field.name += '_';
    spec.fields.push_back(std::move(field));
  }
  for (const PartitionSpec& known : metadata.specs) {
    if (known.fields == spec.fields) {
      metadata.default_spec_id = known.id;
      return;
    }
    spec.id = std::max(spec.id, known.id + 1);
  }
  metadata.default_spec_id = metadata.specs.emplace_back(std::move(spec)).id;
}

// An earlier spec's field may be named after a column that has been replaced, and Java's library
// would take it for the new one. Files know the field only by its id.
void RenameFieldsOfReplacedColumns(Metadata& metadata) {
  const TableSchema& schema = metadata.schema();
  for (PartitionSpec& spec : metadata.specs) {
    for (PartitionField& field : spec.fields) {
      if (schema.FindField(field.source_id) == nullptr && schema.PositionOf(field.name))
        field.name += fmt::format("_{}", field.id);
    }
  }
}

// Java's library cannot open a table whose specs or sort order do not fit its schema.
void CheckStillBinds(const TableSchema& before, const Metadata& metadata, bool replaces_rows) {
  const TableSchema& after = metadata.schema();
  const auto refuse_drop = [&](int id, std::string_view use) {
    const Field* dropped = before.FindField(id);
    if (dropped == nullptr || after.FindField(id) != nullptr) return;
    throw Error({.cause = fmt::format("{} cannot be dropped, since {}", dropped->name, use),
                 .fix = "copy the other columns to a new table"});
  };
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) {
      if (!replaces_rows) refuse_drop(field.source_id, "the table is or was partitioned by it");
      const auto same_name = std::ranges::find(after.fields, field.name, &Field::name);
      if (same_name == after.fields.end() || same_name->id == field.source_id) continue;
      throw Error({.cause = field.name + " is the name of one of the table's partition fields",
                   .fix = "give the column another name"});
    }
  }
  const auto rest = nlohmann::json::parse(metadata.rest.empty() ? "{}" : metadata.rest);
  for (const nlohmann::json& order : rest.value("sort-orders", nlohmann::json())) {
    if (order.value("order-id", 0) != rest.value("default-sort-order-id", 0)) continue;
    for (const nlohmann::json& field : order.at("fields"))
      refuse_drop(field.value("source-id", 0), "the table is sorted by it");
  }
}

void ApplyFormatVersion(const std::string& version, Metadata& metadata) {
  if (version == std::to_string(metadata.format_version)) return;
  if (version != "2" || metadata.format_version > 2) {
    throw Error({.cause = fmt::format("'format-version'={} is not supported", Quoted(version)),
                 .fix = "forage writes format 2, which is the default"});
  }
  metadata.format_version = 2;
}

void ApplyProperties(const Properties& before, const Properties& after, Metadata& metadata) {
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) metadata.properties.erase(name);
  }
  for (const auto& [name, value] : after) {
    if (FindProperty(before, name) == value) continue;
    if (name == kFormatVersionProperty) ApplyFormatVersion(value, metadata);
    CheckProperty(name, value);
    if (!IsCatalogProperty(name)) metadata.properties[name] = value;
  }
}

}  // namespace

void MakeIcebergTable(Table& table) {
  if (table.bucketing) {
    throw Error({.cause = "CLUSTERED BY is not supported for an Iceberg table",
                 .fix = "write PARTITIONED BY SPEC (bucket(16, id))"});
  }
  for (const Column& column : table.partition_columns)
    table.partitioning.push_back({"identity", column.name});
  table.columns = AllColumns(table);
  table.partition_columns.clear();
  for (Column& column : table.columns) column.type = StoredType(column.type);
  table.format = {.serde = IcebergHandler().serde};
  table.properties[kStorageHandlerProperty] = IcebergHandler().class_name;
  // Hive's name for the codec. Iceberg knows no "none", and forage writes Snappy for LZO.
  if (const auto codec = table.properties.extract("parquet.compression")) {
    const std::string name = ToLower(codec.mapped());
    table.properties.try_emplace("write.parquet.compression-codec", name == "none"  ? "uncompressed"
                                                                    : name == "lzo" ? "snappy"
                                                                                    : name);
  }
}

Metadata NewMetadata(std::string location_uri) {
  return {.uuid = RandomUuid(), .location = std::move(location_uri)};
}

void ApplyDefinition(const Table& before, const Table& after, const DefinitionChange& change,
                     Metadata& metadata) {
  ApplyProperties(before.properties, after.properties, metadata);
  const bool is_new = metadata.schemas.empty();
  const bool has_new_columns = is_new || before.columns != after.columns ||
                               !change.renames.empty() || change.identifier.has_value();
  std::vector<PartitionTransform> kept = before.partitioning;
  for (PartitionTransform& field : kept) {
    if (change.renames.contains(field.column)) field.column = change.renames.at(field.column);
  }
  const bool has_new_spec =
      is_new || (after.partitioning != before.partitioning && after.partitioning != kept);
  if (!has_new_columns && !has_new_spec) return;
  if (metadata.format_version == 1 && has_new_spec) {
    throw Error({.cause = "the partitioning of a table of format 1 cannot be changed",
                 .fix = "first SET TBLPROPERTIES ('format-version'='2')"});
  }
  const TableSchema old_schema = is_new ? TableSchema() : metadata.schema();
  if (has_new_columns) ApplyColumns(after.columns, change, metadata);
  // A source column that was replaced has a new id.
  if (has_new_spec || change.replaces_rows)
    ApplyPartitioning(has_new_spec ? after.partitioning : kept, metadata);
  RenameFieldsOfReplacedColumns(metadata);
  CheckStillBinds(old_schema, metadata, change.replaces_rows);
}

}  // namespace forage::iceberg
