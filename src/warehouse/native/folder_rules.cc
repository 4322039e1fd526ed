#include "warehouse/native/folder_rules.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "formats/format_table.h"
#include "hiveql/statements/statement.h"

namespace forage {
namespace {

void LowerFieldNamesOf(HiveType& type) {
  for (std::string& name : type.field_names) name = ToLower(name);
  for (HiveType& child : type.children) LowerFieldNamesOf(child);
}

}  // namespace

void ApplyStorageClause(const hiveql::StorageClause& clause, StorageFormat& format,
                        bool may_mismatch) {
  if (clause.stored_as) {
    format = {clause.stored_as->serde, clause.stored_as->input_format,
              clause.stored_as->output_format, format.serde_properties};
  }
  if (format.serde.empty()) format.serde = StorageFormat::Of(FileFormat::kBinaryRcFile).serde;
  if (!clause.serde.empty()) format.serde = clause.serde;
  for (const auto& [name, value] : clause.serde_properties) format.serde_properties[name] = value;
  if (const StorageHandler* handler = HandlerWithSerde(format.serde)) {
    throw ErrorAt(
        clause.position,
        fmt::format("this needs files, and a table that is stored in {} has none", handler->name),
        "define such a table with STORED BY, and fill it with INSERT");
  }
  try {
    if (may_mismatch) {
      SpecOfSerde(format.serde);
    } else {
      format.Kind();
    }
  } catch (const Error& error) {
    throw ErrorAt(clause.position, error.text().cause, error.text().fix);
  }
}

void LowerFieldNames(Schema& columns) {
  for (Column& column : columns) LowerFieldNamesOf(column.type);
}

void FitColumnsToFormat(const StorageFormat& format, Schema& columns) {
  const FormatSpec& spec = SpecOfSerde(format.serde);
  if (spec.format != FileFormat::kOrc && spec.format != FileFormat::kParquet) {
    LowerFieldNames(columns);
  }
  if (!spec.has_only_strings) return;
  for (Column& column : columns) column.type = {.kind = TypeKind::kString};
}

void PlaceTable(const StoreContext& context, Table& table, const Path& location) {
  table.location = location;
  table.properties.erase(std::string(kSharedFolderProperty));
  if (table.kind == TableKind::kManaged && context.warehouse.files().Exists(location) &&
      FolderGuard(context.warehouse, {table.name}).OverlapsAnotherTable(location)) {
    table.properties.emplace(kSharedFolderProperty, "true");
  }
  WarnIfOnlyOnMachine(context, location);
}

void WarnIfOnlyOnMachine(const StoreContext& context, const Path& location) {
  if (const auto entry = context.warehouse.files().Stat(location)) {
    if (entry->is_folder) return;
    throw Error(
        {.cause = location.ToString() + " is a file", .fix = "give the folder that holds it"});
  }
  std::error_code failure;
  if (std::filesystem::is_empty(location.absolute(), failure) || failure) return;
  context.warn(
      fmt::format("{0} is not on forage's file system, so it starts empty; for this machine's "
                  "folder of that name, write 'file://{0}'",
                  location.absolute()));
}

void CheckMayAppend(const StoreContext& context, const Table& table,
                    const std::vector<std::string>& partition) {
  if (!HasFlag(table, "immutable")) return;
  const Path folder = table.location / PartitionName(table.partition_columns, partition);
  if (context.warehouse.files().ListDataFiles(folder).empty()) return;
  throw Error({.cause = ShownName(table.name) + " is immutable, and already holds rows",
               .fix = "use OVERWRITE"});
}

void PlanFolderMove(const StoreContext& context, Transaction& transaction, const Path& from,
                    const Path& to) {
  if (from == to) return;
  if (const auto entry = context.warehouse.files().Stat(to)) {
    if (!entry->is_folder || !context.warehouse.files().List(to).empty()) {
      throw Error({.cause = "the new folder " + to.ToString() + " already holds files",
                   .fix = "move or remove them first"});
    }
    transaction.Remove(to);
  }
  if (context.warehouse.files().Exists(from)) {
    transaction.Move(from, to);
  } else {
    transaction.MakeFolder(to);
  }
}

Partition NewPartition(const Table& table, std::vector<std::string> values) {
  const Path location = table.location / PartitionName(table.partition_columns, values);
  return {std::move(values), table.columns, table.format, location, {}, table.bucketing};
}

}  // namespace forage
