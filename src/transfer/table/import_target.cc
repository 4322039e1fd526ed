#include "transfer/table/import_target.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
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

// As a folder names it.
std::string ConstantValue(const PartitionSpec& spec, const Column& column,
                          const Settings& settings) {
  const auto expression = CompilePartitionExpression(spec.expression, {}, settings);
  const Batch one_row = arrow::RecordBatch::Make(ArrowSchemaOf({}), 1, arrow::ArrayDataVector());
  const auto value =
      ConvertExactly(ColumnView(expression->type(), *expression->Evaluate(one_row)), 1, column, 1);
  const ColumnView view(column.type, *value);
  return view.IsNull(0) ? std::string(kDefaultPartitionValue) : ScalarText(view, 0);
}

Path NewTableLocation(Warehouse& warehouse, const ImportRequest& request,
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

std::set<std::size_t> OverwrittenPartitions(const ChangingTable& table,
                                            const ImportRequest& request, const TableSink& sink,
                                            std::int64_t rows) {
  const std::vector<PartitionSpec>& specs = request.shape.partition_by;
  const std::vector<std::vector<std::string>> written = sink.WrittenPartitions();
  std::map<std::size_t, std::string> constants;
  for (std::size_t level = 0; level < specs.size(); ++level) {
    if (!IsConstant(specs[level])) continue;
    // The rows' own value counts, since current_date may have changed since they were read.
    constants[level] = written.empty()
                           ? ConstantValue(specs[level], table.after.partition_columns[level],
                                           table.warehouse.settings())
                           : written.front()[level];
  }
  std::set<std::size_t> partitions;
  for (std::size_t i = 0; i < table.partitions.size(); ++i) {
    const std::vector<std::string>& values = table.partitions[i].values;
    if (std::ranges::all_of(constants,
                            [&](const auto& each) { return values[each.first] == each.second; }))
      partitions.insert(i);
  }
  if (rows > 0 || partitions.empty() || request.force) return partitions;
  throw Error({.place = table.after.name.ToString(),
               .cause = "the source has no rows, so overwriting would empty the partition",
               .fix = "add --force if that is meant"});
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
  CheckSupported(existing, NativeOperation::kImport);
  if (request.mode == ImportMode::kNew)
    throw refuse("the table exists already", "drop it, or do not ask for a new one");
  if (OverwritesOnePartition(request) && !request.force)
    CheckSameExpressions(existing, request.shape);
  if (ReplacesAllRows(request.mode))
    return FolderGuard(warehouse, {existing.name}).CheckMayEmpty(existing.location);
  if (request.mode == ImportMode::kCreate && HoldsData(warehouse, existing)) {
    throw refuse("the table exists and holds rows",
                 "add --mode append to add to them, or --mode overwrite to replace them");
  }
  if (HasFlag(existing, "immutable") && request.replace_where.empty() &&
      HoldsData(warehouse, existing)) {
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
  } else {
    target.table = NewImportTable(request.target, NewTableLocation(warehouse, request, existing),
                                  source.columns, request.shape, warehouse.settings());
  }
  if (source.name.empty()) return target;
  target.change = FollowSource(target.table, source, consent);
  target.shape.has_chosen_columns |= target.change.may_lack_columns;
  return target;
}

}  // namespace forage
