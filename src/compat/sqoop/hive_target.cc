#include "compat/sqoop/hive_target.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"
#include "base/quoting.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "compat/sqoop/folder/part_files.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/text_flags.h"
#include "formats/text/text_layout.h"
#include "session/table_rules.h"
#include "transfer/table/table_argument.h"
#include "warehouse/folder_guard.h"

namespace forage::sqoop {
namespace {

bool CreatesHCatalogTable(const Arguments& arguments) {
  return arguments.Has("create-hcatalog-table") || arguments.Has("drop-and-create-hcatalog-table");
}

// Hive would take a digit for a byte's number.
std::string HiveDelimiter(const std::string& character) {
  if (character.size() > 1) {
    throw UsageError({.cause = Quoted(character) + " cannot delimit a Hive table",
                      .fix = "use an ASCII character"});
  }
  return ParseInteger(character) ? std::to_string(int{character[0]}) : character;
}

ImportShape HiveImportShape(const Arguments& arguments) {
  ImportShape shape;
  if (arguments.Has("external-table-dir"))
    shape.external_location = HadoopPath(arguments, arguments.Get("external-table-dir"));
  const FolderFormat format = FolderFormatOf(arguments);
  shape.storage = StorageFormat::Of(format.kind);
  if (format.kind == FileFormat::kParquet) {
    if (!format.codec_suffix.empty()) shape.properties = ParquetCodecProperties(format);
    return shape;
  }
  const SqoopDialect& dialect = format.dialect;
  if (dialect.line != "\n") {
    throw UsageError(
        {"--lines-terminated-by", "a Hive table's lines end in a line feed", "leave it out"});
  }
  Properties& properties = shape.storage->serde_properties;
  properties["field.delim"] = HiveDelimiter(HasOutputDelimiters(arguments) ? dialect.field : "\1");
  properties["serialization.format"] = properties["field.delim"];
  properties["line.delim"] = dialect.line;
  if (!dialect.escape.empty()) {
    properties["escape.delim"] = HiveDelimiter(dialect.escape);
    TurnOnEscaping(properties);
  }
  return shape;
}

// Sqoop's default is RCFile, which ORC has replaced.
ImportShape HCatalogShape(const Arguments& arguments) {
  const std::string stanza = arguments.Get("hcatalog-storage-stanza", "STORED AS ORC");
  const hiveql::Statement statement = hiveql::ParseStatement(
      {.text = "CREATE TABLE t (c INT)\n" + stanza.substr(0, stanza.find_last_not_of("; \n") + 1),
       .name = "--hcatalog-storage-stanza",
       .first_line = 0});
  const auto& create = std::get<hiveql::CreateTable>(statement);
  if (!create.partition_columns.empty() || !create.partitioning.empty()) {
    throw UsageError({"--hcatalog-storage-stanza", "PARTITIONED BY is not supported here",
                      "use --hcatalog-partition-keys, or create the table first"});
  }
  Table table{.name = HiveTableOf(arguments),
              .columns = create.columns,
              .format = StorageFormat::Of(FileFormat::kText),
              .properties = create.properties};
  ImportShape shape;
  shape.is_iceberg =
      create.storage.stored_as && create.storage.stored_as->serde == IcebergHandler().serde;
  if (!shape.is_iceberg) {
    ApplyStorageClause(create.storage, table.format);
    CheckTableDefinition(table);
  }
  shape.storage = table.format;
  shape.properties = table.properties;
  if (create.location) shape.external_location = ResolvePath(*create.location);
  return shape;
}

// An Iceberg table's fields that have no given value come from the source, as in any import.
std::vector<PartitionSpec> IcebergSpecs(const Table& table,
                                        const std::vector<PartitionSpec>& given) {
  for (const PartitionSpec& spec : given) {
    if (FindColumn(PartitionValueColumns(table), spec.name)) continue;
    throw Error({table.name.ToString(), "the table has no partition column " + spec.name,
                 "leave out the partition flags"});
  }
  std::vector<PartitionSpec> specs;
  if (given.empty()) return specs;
  for (const auto& [transform, column] : table.partitioning) {
    specs.push_back(transform == "identity"
                        ? PartitionSpec{column, ExpressionOf(table, given, column)}
                        : PartitionSpec{column, "", transform});
  }
  return specs;
}

// The keys in the table's order. HCatalog takes those with no value from the source.
std::vector<PartitionSpec> PartitionSpecs(const Arguments& arguments,
                                          const std::optional<Table>& table) {
  std::vector<PartitionSpec> given;
  for (const auto& [key, value] : StaticPartitionOf(arguments))
    given.push_back({key, HiveLiteral(value)});
  if (!table || arguments.tool == "create-hive-table") return given;
  if (IsIceberg(*table)) return IcebergSpecs(*table, given);
  std::vector<PartitionSpec> specs;
  std::size_t used = 0;
  for (const Column& column : table->partition_columns) {
    const auto spec = std::ranges::find(given, column.name, &PartitionSpec::name);
    used += spec == given.end() ? 0 : 1;
    specs.push_back(spec == given.end() ? PartitionSpec{column.name} : *spec);
  }
  if (used == given.size() && (used == specs.size() || arguments.Has("hcatalog-table")))
    return specs;
  throw Error({.place = table->name.ToString(),
               .cause = specs.empty() ? "the table has no partitions"
                                      : "the table is partitioned by " +
                                            Join(ColumnNames(table->partition_columns), ", "),
               .fix = specs.empty()
                          ? "leave out the partition flags"
                          : "name its key with --hive-partition-key and --hive-partition-value, "
                            "or several with --hcatalog-table and --hcatalog-partition-keys"});
}

// Sqoop stages the rows in the target folder, which is not needed here. But scripts also name the
// table's own folder there, and then deleting it first is an overwrite.
bool OverwritesTable(Warehouse& warehouse, const Arguments& arguments,
                     const std::optional<Table>& table) {
  if (arguments.Has("hive-overwrite")) return true;
  if (!arguments.Has("target-dir") && !arguments.Has("warehouse-dir")) return false;
  const Path staging = TargetFolder(arguments);
  if (!arguments.Has("delete-target-dir")) {
    if (!Appends(arguments)) CheckFolderMode(warehouse, staging, FolderMode::kCreate);
    return false;
  }
  if (!table) return false;
  Schema keys;
  std::vector<std::string> values;
  for (const auto& [key, value] : StaticPartitionOf(arguments)) {
    keys.push_back({key});
    values.push_back(value);
  }
  const FolderGuard guard(warehouse, {});
  return guard.Real(staging).Contains(
      guard.Real(table->location /
                 PartitionName(IsIceberg(*table) ? keys : table->partition_columns, values)));
}

// Sqoop's text goes into the table by position, whatever the names.
void MatchByPosition(const Arguments& arguments, const Table& table, mysql::JdbcColumns& columns) {
  std::vector<std::string> names;
  std::vector<std::string> renamed;
  bool is_shuffled = false;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    names.push_back(columns[i].name);
    if (i >= table.columns.size() || EqualsIgnoreCase(names[i], table.columns[i].name)) continue;
    is_shuffled |= FindColumn(table.columns, names[i]).has_value();
    renamed.push_back(fmt::format("{} fills {}", Printable(names[i]), table.columns[i].name));
    columns[i].name = table.columns[i].name;
  }
  const bool is_chosen_start = columns.size() < table.columns.size() && renamed.empty() &&
                               (arguments.Has("columns") || arguments.Has("query"));
  if (is_shuffled || (columns.size() != table.columns.size() && !is_chosen_start)) {
    throw Error(
        {.place = table.name.ToString(),
         .cause = fmt::format("its columns are ({}), but the source's are ({})",
                              Join(ColumnNames(table.columns), ", "), Printable(Join(names, ", "))),
         .fix = "list the source's in the table's order with --columns, or in --query"});
  }
  if (!renamed.empty()) LogInfo("hive.HiveImport", "By position, " + Join(renamed, ", ") + '.');
}

}  // namespace

void CheckHiveFlags(const Arguments& arguments) {
  arguments.RefuseWithout("external-table-dir", "hive-import");
  for (const auto& [flag, value] : arguments.flags) {
    if (flag.find("hcatalog") != std::string::npos && flag != "hcatalog-home")
      arguments.RefuseWithout(flag, "hcatalog-table");
  }
  if (!TargetsTable(arguments)) return;
  if (arguments.tool != "import-all-tables") HiveTableOf(arguments);
  StaticPartitionOf(arguments);
  arguments.RefuseWith("hcatalog-table", {"hive-import", "target-dir", "warehouse-dir", "append",
                                          "as-parquetfile", "export-dir"});
  arguments.RefuseWith("create-hcatalog-table", {"drop-and-create-hcatalog-table"});
  if (CreatesHCatalogTable(arguments)) HCatalogShape(arguments);
  if (!arguments.Has("hive-import")) return;
  arguments.RefuseWith("create-hive-table", {"as-parquetfile"}, "leave out --create-hive-table");
  HiveImportShape(arguments);
}

TableName HiveTableOf(const Arguments& arguments) {
  const std::string prefix = arguments.Has("hcatalog-table") ? "hcatalog-" : "hive-";
  const std::string name = arguments.Get(prefix + "table", arguments.Get("table"));
  const std::string database = arguments.Get(prefix + "database");
  if (database.empty() || ToLower(name).starts_with(ToLower(database) + '.'))
    return TableArgument(name);
  return TableArgument(database + '.' + name);
}

StaticPartition StaticPartitionOf(const Arguments& arguments) {
  arguments.RefuseWithout("hcatalog-partition-keys", "hcatalog-partition-values");
  arguments.RefuseWithout("hcatalog-partition-values", "hcatalog-partition-keys");
  std::vector<std::string> keys = ColumnList(arguments.Get("hcatalog-partition-keys"));
  std::vector<std::string> values = ColumnList(arguments.Get("hcatalog-partition-values"));
  if (keys.empty()) {
    arguments.RefuseWithout("hive-partition-key", "hive-partition-value");
    arguments.RefuseWithout("hive-partition-value", "hive-partition-key");
    if (!arguments.Has("hive-partition-key")) return {};
    keys = {BareColumn(arguments.Get("hive-partition-key"))};
    values = {arguments.Get("hive-partition-value")};
  }
  if (keys.size() != values.size() || std::ranges::count(values, "") > 0) {
    throw UsageError({.cause = "--hcatalog-partition-values must have a value for each key",
                      .fix = "check for an unset variable"});
  }
  StaticPartition partition;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    CheckObjectName(keys[i]);
    partition.emplace_back(ToLower(keys[i]), values[i]);
  }
  return partition;
}

std::string ConditionOf(const StaticPartition& partition) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : partition)
    parts.push_back(fmt::format("{} = {}", QuoteName(key), HiveLiteral(value)));
  return Join(parts, " AND ");
}

HiveTarget HiveTargetOf(Warehouse& warehouse, const Arguments& arguments) {
  HiveTarget target;
  ImportRequest& request = target.request;
  request.target = HiveTableOf(arguments);
  request.mode = ImportMode::kAppend;
  if (arguments.Has("hive-import")) {
    request.shape = HiveImportShape(arguments);
    if (arguments.Has("create-hive-table")) request.mode = ImportMode::kNew;
    target.kept = warehouse.catalog().FindTable(request.target);
  } else if (CreatesHCatalogTable(arguments)) {
    request.shape = HCatalogShape(arguments);
    request.mode =
        arguments.Has("create-hcatalog-table") ? ImportMode::kNew : ImportMode::kRecreate;
    request.force = true;
  } else {
    target.kept = warehouse.catalog().GetTable(request.target);
  }
  if (request.mode == ImportMode::kNew && warehouse.catalog().FindTable(request.target)) {
    throw Error({request.target.ToString(), "the table already exists",
                 fmt::format("drop it first, or leave out --create-{}-table",
                             arguments.Has("hive-import") ? "hive" : "hcatalog")});
  }
  if (target.kept) request.shape = {};
  request.shape.partition_by = PartitionSpecs(arguments, target.kept);
  request.shape.has_chosen_columns = true;
  if (arguments.tool != "create-hive-table" && arguments.Has("hive-import") &&
      OverwritesTable(warehouse, arguments, target.kept) && request.mode != ImportMode::kNew) {
    request.force = true;
    request.replace_where = ConditionOf(StaticPartitionOf(arguments));
    if (request.replace_where.empty()) request.mode = ImportMode::kOverwrite;
  }
  return target;
}

void FitToTarget(const Arguments& arguments, const HiveTarget& target, SqoopTyping& typing) {
  for (const PartitionSpec& spec : target.request.shape.partition_by) {
    if (spec.expression.empty()) {
      if (!target.kept || !IsIceberg(*target.kept)) typing.partition_columns.push_back(spec.name);
    } else if (std::ranges::any_of(typing.columns, [&](const mysql::JdbcColumn& column) {
                 return EqualsIgnoreCase(column.name, spec.name);
               })) {
      throw Error(
          {.cause = fmt::format("the partition key {} is also an imported column", spec.name),
           .fix = "leave it out with --columns, or name the key otherwise"});
    }
  }
  if (!target.kept) return;
  const Table& table = *target.kept;
  if (arguments.Has("hive-import")) {
    const mysql::JdbcColumns given = typing.columns;
    Table supplied = table;
    std::erase_if(supplied.columns, [&](const Column& column) {
      return !ExpressionOf(table, target.request.shape.partition_by, column.name).empty();
    });
    MatchByPosition(arguments, supplied, typing.columns);
    const auto by_old_name = std::exchange(typing.java_types, {});
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (const auto type = by_old_name.find(ToLower(given[i].name)); type != by_old_name.end())
        typing.java_types[ToLower(typing.columns[i].name)] = type->second;
    }
  }
  for (const Schema* columns : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *columns) typing.declared_types[column.name] = column.type;
  }
}

}  // namespace forage::sqoop
