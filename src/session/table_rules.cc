#include "session/table_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "catalog/hbase_table.h"
#include "formats/parquet_times.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

void CheckColumnDefinitions(const Table& table) {
  std::set<std::string> names;
  for (const Schema* columns : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *columns) {
      if (!names.insert(ToLower(column.name)).second) {
        throw Error({.cause = "there are two columns named " + Quoted(column.name),
                     .fix = columns == &table.columns
                                ? "give one another name"
                                : "a partition column is not listed among the others"});
      }
      if (table.kind != TableKind::kView && HoldsVoid(column.type)) {
        throw Error({.cause = "the column " + Quoted(column.name) + " is only NULL, so has no type",
                     .fix = "give it one with CAST"});
      }
      if (column.type.kind == TypeKind::kIntervalDayTime ||
          column.type.kind == TypeKind::kIntervalYearMonth) {
        throw Error({.cause = "the column " + Quoted(column.name) + " is an interval",
                     .fix = "CAST it to a string"});
      }
    }
  }
  for (const Column& column : table.partition_columns) {
    if (!column.type.IsNested() && column.type.kind != TypeKind::kBinary) continue;
    throw Error({.cause = fmt::format("the partition column {} cannot be {}", Quoted(column.name),
                                      column.type.ToString())});
  }
}

void ReplaceVoid(HiveType& type) {
  if (type.kind == TypeKind::kVoid) type.kind = TypeKind::kString;
  for (HiveType& child : type.children) ReplaceVoid(child);
}

}  // namespace

void CheckTableDefinition(const Table& table) {
  CheckObjectName(table.name.table);
  CheckColumnDefinitions(table);
  if (table.kind == TableKind::kView) return;
  const Properties properties = EffectiveProperties(table.format, table.properties);
  if (EqualsIgnoreCase(FindProperty(properties, "transactional").value_or(""), "true")) {
    throw Error({.cause = "ACID tables ('transactional'='true') are not supported",
                 .fix = "remove the property: every write is all or nothing without it"});
  }
  for (const char* name : {"skip.header.line.count", "skip.footer.line.count"}) {
    const std::string count = FindProperty(properties, name).value_or("0");
    if (ParseInteger(count).value_or(-1) >= 0) continue;
    throw Error({.cause = fmt::format("{} is {}, not a number of lines", name, Quoted(count))});
  }
  ParquetInstantZone(properties);  // It refuses an unknown zone.
  if (!IsHBaseTable(table) && table.format.Kind() == FileFormat::kRegex &&
      !properties.contains("input.regex")) {
    throw Error({.cause = "RegexSerDe needs the property input.regex",
                 .fix = "add WITH SERDEPROPERTIES ('input.regex' = '...')"});
  }
}

void ApplyStorageClause(const hiveql::StorageClause& clause, StorageFormat& format) {
  if (clause.stored_as) {
    format = {clause.stored_as->serde, clause.stored_as->input_format,
              clause.stored_as->output_format, format.serde_properties};
  }
  if (!clause.serde.empty()) format.serde = clause.serde;
  for (const auto& [name, value] : clause.serde_properties) format.serde_properties[name] = value;
  try {
    format.Kind();
  } catch (const Error& error) {
    throw ErrorAt(clause.position, error.text().cause, error.text().fix);
  }
}

void FitColumnsToFormat(const StorageFormat& format, Schema& columns) {
  if (format.Kind() != FileFormat::kOpenCsv) return;
  for (Column& column : columns) column.type = {.kind = TypeKind::kString};
}

void ApplyExternalProperty(Table& table) {
  // Hive heeds only the upper-case name, and deletes the files of one who wrote another.
  std::erase_if(table.properties, [&](const auto& property) {
    if (table.kind == TableKind::kView || !EqualsIgnoreCase(property.first, "EXTERNAL"))
      return false;
    if (EqualsIgnoreCase(property.second, "true")) {
      table.kind = TableKind::kExternal;
    } else if (!EqualsIgnoreCase(property.second, "false")) {
      throw Error(
          {.cause = "EXTERNAL is " + Quoted(property.second), .fix = "write TRUE or FALSE"});
    } else if (property.first == "EXTERNAL") {
      table.kind = TableKind::kManaged;
    }
    return true;
  });
}

void PlaceTable(const SessionState& session, Table& table, const Path& location) {
  table.location = location;
  table.properties.erase(std::string(kSharedFolderProperty));
  if (table.kind == TableKind::kManaged && session.files.Exists(location) &&
      FolderGuard(session.warehouse, {table.name}).OverlapsAnotherTable(location)) {
    table.properties.emplace(kSharedFolderProperty, "true");
  }
  WarnIfOnlyOnMachine(session, location);
}

void WarnIfOnlyOnMachine(const SessionState& session, const Path& location) {
  if (const auto entry = session.files.Stat(location)) {
    if (entry->is_folder) return;
    throw Error(
        {.cause = location.ToString() + " is a file", .fix = "give the folder that holds it"});
  }
  std::error_code failure;
  if (std::filesystem::is_empty(location.absolute(), failure) || failure) return;
  session.output.Warn(
      fmt::format("{0} is not on forage's file system, so it starts empty; for this machine's "
                  "folder of that name, write 'file://{0}'",
                  location.absolute()));
}

void CheckMayAppend(const SessionState& session, const Table& table,
                    const std::vector<std::string>& partition) {
  if (!HasFlag(table, "immutable")) return;
  const Path folder = table.location / PartitionName(table.partition_columns, partition);
  if (session.files.ListDataFiles(folder).empty()) return;
  throw Error({.cause = ShownName(table.name) + " is immutable, and already holds rows",
               .fix = "use OVERWRITE"});
}

bool HoldsVoid(const HiveType& type) { return HoldsKind(type, TypeKind::kVoid); }

Schema WithVoidAsString(Schema columns) {
  for (Column& column : columns) ReplaceVoid(column.type);
  return columns;
}

void PlanFolderMove(const SessionState& session, Transaction& transaction, const Path& from,
                    const Path& to) {
  if (from == to) return;
  if (const auto entry = session.files.Stat(to)) {
    if (!entry->is_folder || !session.files.List(to).empty()) {
      throw Error({.cause = "the new folder " + to.ToString() + " already holds files",
                   .fix = "move or remove them first"});
    }
    transaction.Remove(to);
  }
  if (session.files.Exists(from)) {
    transaction.Move(from, to);
  } else {
    transaction.MakeFolder(to);
  }
}

std::vector<Path> FoldersToDrop(const SessionState& session, const FolderGuard& guard,
                                const Table& table) {
  if (table.kind != TableKind::kManaged) return {};
  if (IsHBaseTable(table)) {  // A Metastore makes it an empty folder.
    const bool has_folder = session.catalog.IsShared() && session.files.Exists(table.location) &&
                            session.files.List(table.location).empty() &&
                            !guard.ObstacleToDropping(table, table.location);
    return has_folder ? std::vector{table.location} : std::vector<Path>();
  }
  std::vector<Path> folders = {table.location};
  for (const Partition& partition : session.catalog.ListPartitions(table.name)) {
    if (!table.location.Contains(partition.location)) folders.push_back(partition.location);
  }
  for (const Path& folder : folders) guard.CheckMayDrop(table, folder);
  return folders;
}

}  // namespace forage
