#include "transfer/table/import_target.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "transfer/merge/table_drift.h"
#include "types/arrow_form.h"
#include "types/exact_conversion.h"
#include "types/value_format.h"
#include "warehouse/folder_guard.h"
#include "warehouse/table_files.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

bool IsConstant(const PartitionSpec& spec) {
  return !spec.expression.empty() && !spec.UsesColumns();
}

std::shared_ptr<arrow::ArrayData> ConstantValue(const PartitionSpec& spec, const Column& column,
                                                const Settings& settings) {
  const auto expression = CompilePartitionExpression(spec.expression, {}, settings);
  const Batch one_row = arrow::RecordBatch::Make(ArrowSchemaOf({}), 1, arrow::ArrayDataVector());
  return ConvertExactly(ColumnView(expression->type(), *expression->Evaluate(one_row)), 1, column,
                        1);
}

// An Iceberg table keeps its snapshots, and the properties that are not about its old source.
Table Redefined(const Table& existing, Table fresh) {
  Properties kept = existing.properties;
  std::erase_if(kept, [](const auto& property) {
    const std::string& name = property.first;
    return IsExpressionProperty(name) || name.starts_with("forage.source") ||
           name.starts_with("forage.incremental.");
  });
  fresh.properties.merge(kept);
  Table table = existing;
  table.columns = std::move(fresh.columns);
  table.partitioning = std::move(fresh.partitioning);
  table.properties = std::move(fresh.properties);
  return table;
}

Path PlaceOfNewTable(Warehouse& warehouse, const ImportRequest& request,
                     const std::optional<Table>& replaced) {
  const TableName& name = request.target;
  if (replaced && replaced->kind == TableKind::kManaged && !request.shape.external_location)
    return replaced->location;
  Path location = request.shape.external_location.value_or(
      NewTableLocation(warehouse.files(), DatabaseFor(warehouse, name.database), name.table));
  if (InspectFolder(warehouse.files(), location, std::nullopt).files > 0) {
    throw Error({.place = location.ToString(),
                 .cause = "the new table's folder already holds files",
                 .fix = "move them away, or import into a table of another name"});
  }
  return location;
}

}  // namespace

bool HasConstantPartition(const ImportShape& shape) {
  return std::ranges::any_of(shape.partition_by, IsConstant);
}

PartitionConstants OverwrittenValues(const Table& table, const ImportRequest& request,
                                     const Batch& rows, const Settings& settings) {
  const Schema columns = AllColumns(table);
  PartitionConstants constants;
  for (const PartitionSpec& spec : request.shape.partition_by) {
    if (!IsConstant(spec)) continue;
    const std::size_t index = *FindColumn(columns, spec.name);
    // The rows' own value counts, since current_date may have changed since they were read.
    const auto values =
        rows ? rows->column_data()[index] : ConstantValue(spec, columns[index], settings);
    const ColumnView view(columns[index].type, *values);
    constants[spec.name] = view.IsNull(0) ? std::nullopt : std::optional(ScalarText(view, 0));
  }
  return constants;
}

std::vector<std::string> IdentifierOf(const SourceDefinition& source,
                                      std::vector<std::string> key) {
  if (key.empty()) key = PrimaryKeyOf(source.native);
  for (std::string& name : key) {
    const NativeColumn* native = source.native.Find(name);
    const std::optional<std::size_t> index = FindColumn(source.columns, name);
    if (native == nullptr || native->is_nullable || !index) return {};
    const HiveType& type = source.columns[*index].type;
    // A date that is NOT NULL may still be zero, which is read as NULL.
    if (type.IsFloating() || type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp)
      return {};
    name = ToLower(name);
  }
  return key;
}

Database DatabaseFor(Warehouse& warehouse, const std::string& name) {
  return warehouse.catalog().FindDatabase(name).value_or(
      Database{.name = name, .location = warehouse.DefaultLocation(name)});
}

void CheckMayImportInto(Warehouse& warehouse, const ImportRequest& request, const Table& existing) {
  const auto refuse = [&](std::string cause, std::string fix) {
    return Error({existing.name.ToString(), std::move(cause), std::move(fix)});
  };
  if (existing.kind == TableKind::kView) throw refuse("a view cannot be written to", "");
  CheckMetadataWasRead(existing);
  if (!IsIceberg(existing)) CheckSupported(existing, NativeOperation::kImport);
  if (request.mode == ImportMode::kNew)
    throw refuse("the table exists already", "drop it, or do not ask for a new one");
  if (OverwritesOnePartition(request) && !request.force)
    CheckSameExpressions(existing, request.shape);
  if (ReplacesAllRows(request.mode)) {
    if (IsNativeTable(existing))
      FolderGuard(warehouse, {existing.name}).CheckMayEmpty(existing.location);
    return;
  }
  if (request.mode == ImportMode::kCreate && HoldsAnyRow(warehouse, existing)) {
    throw refuse("the table exists and holds rows",
                 "add --mode append to add to them, or --mode overwrite to replace them");
  }
  if (HasFlag(existing, "immutable") && request.replace_where.empty() &&
      HoldsAnyRow(warehouse, existing)) {
    throw refuse("the table is immutable, and already holds rows", "use --mode overwrite");
  }
  if (request.mode == ImportMode::kAppend && !request.force)
    CheckSameExpressions(existing, request.shape);
  if (request.increment && request.increment->job.empty())
    CheckTableFitsBookmark(warehouse, existing, request.increment->column);
}

ImportTarget PlanImportTarget(Warehouse& warehouse, const ImportRequest& request,
                              const std::optional<Table>& existing, const SourceDefinition& source,
                              const SchemaConsent& consent) {
  ImportTarget target{.shape = request.shape};
  if (existing && request.mode != ImportMode::kRecreate) {
    target.table = *existing;
    AdoptShape(target.table, request.shape);
  } else if (existing && IsIceberg(*existing)) {
    target.shape.is_iceberg = true;
    target.table =
        Redefined(*existing, NewImportTable(request.target, existing->location, source.columns,
                                            target.shape, warehouse.settings()));
  } else {
    target.shape.is_iceberg |= warehouse.catalog().HoldsOnlyIceberg() && !request.shape.format;
    if (existing && target.shape.is_iceberg) {
      throw Error({.place = request.target.ToString(),
                   .cause = "it is a Hive table, which an Iceberg table cannot replace",
                   .fix = "drop it first"});
    }
    target.table = NewImportTable(request.target, PlaceOfNewTable(warehouse, request, existing),
                                  source.columns, target.shape, warehouse.settings());
  }
  if (source.name.empty()) return target;
  target.change = FollowSource(target.table, source, consent);
  target.shape.has_chosen_columns |= target.change.may_lack_columns;
  return target;
}

}  // namespace forage
