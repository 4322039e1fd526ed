#include "transfer/sync/apply/kept_table.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "formats/format_table.h"
#include "formats/text/text_layout.h"
#include "iceberg/table/write/table_update.h"
#include "transfer/sync/apply/pending_changes.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/table/import_target.h"
#include "types/arrow_form.h"
#include "types/projection.h"

namespace forage {
namespace {

// The names of the columns that the source has now. It also marks the table as one of these.
constexpr const char* kKeptColumnsProperty = "forage.kept.columns";
constexpr const char* kKeptCounterProperty = "forage.kept.counter";
constexpr std::string_view kCollisionPrefix = "source_";

// Whether `wide` holds every value of `narrow`, and Iceberg can read the one as the other.
bool HoldsValuesOf(const HiveType& wide, const HiveType& narrow) {
  if (wide.IsInteger() && narrow.IsInteger()) return wide.kind >= narrow.kind;
  if (wide.kind == TypeKind::kDecimal && narrow.kind == TypeKind::kDecimal)
    return wide.scale == narrow.scale && wide.precision >= narrow.precision;
  return wide == narrow || (wide.kind == TypeKind::kDouble && narrow.IsFloating()) ||
         (wide.kind == TypeKind::kString && narrow.IsText());
}

}  // namespace

KeptTable::KeptTable(const StageContext& context, const TableName& name, Schema own_columns)
    : context_(context),
      own_columns_(std::move(own_columns)),
      before_(context.warehouse.catalog().FindTable(name)),
      source_(context.target.columns) {
  for (Column& column : source_) column.name = NameOf(column.name);
  if (before_ && !before_->properties.contains(kKeptColumnsProperty)) {
    throw Error({.place = name.ToString(),
                 .cause = "--keep needs this name, but the table was not made by a sync",
                 .fix = "rename or drop it"});
  }
  table_ = before_ ? *before_ : NewTable(name);
  if (before_) FollowSource();
  if (const auto owner = FindProperty(context.copy.properties, kSyncIdProperty))
    table_.properties[kSyncIdProperty] = *owner;
  table_.properties[kKeptColumnsProperty] = nlohmann::json(ColumnNames(source_)).dump();
}

// A name that is one of our own after any number of prefixes gains one more. So two names never
// become the same, whatever columns the source adds later.
std::string KeptTable::NameOf(const std::string& source_name) const {
  const std::string name = ToLower(source_name);
  std::string_view rest = name;
  while (rest.starts_with(kCollisionPrefix)) rest.remove_prefix(kCollisionPrefix.size());
  return FindColumn(own_columns_, rest) ? std::string(kCollisionPrefix) + name : name;
}

Table KeptTable::NewTable(const TableName& name) const {
  ImportRequest request{.target = name};
  request.shape.is_iceberg = IsIceberg(context_.copy);
  if (!request.shape.is_iceberg) request.shape.format = context_.copy.format.Kind();
  Schema columns = own_columns_;
  columns.insert(columns.end(), source_.begin(), source_.end());
  Table table = PlanImportTarget(context_.warehouse, request, {}, {.columns = columns}, {}).table;
  // It could not be turned on once the table holds rows.
  if (request.shape.format && SpecOf(*request.shape.format).is_delimited)
    TurnOnEscaping(table.format.serde_properties);
  return table;
}

// No value is ever lost: a column that cannot take the source's new values is set aside.
void KeptTable::FollowSource() {
  auto current =
      nlohmann::json::parse(table_.properties[kKeptColumnsProperty]).get<std::set<std::string>>();
  std::map<std::size_t, std::string> renamed;
  for (const auto& [from, to] : context_.renames) {
    const std::optional<std::size_t> position = FindColumn(table_.columns, NameOf(from));
    if (position && current.erase(NameOf(from)) > 0) renamed[*position] = NameOf(to);
  }
  for (const auto& [position, name] : renamed) table_.columns[position].name.clear();
  for (const auto& [position, name] : renamed) {
    SetAside(name);
    table_.columns[position].name = name;
    current.insert(name);
  }
  for (Column column : source_) {
    if (IsIceberg(table_)) column.type = iceberg::StoredType(column.type);
    const std::optional<std::size_t> position = FindColumn(table_.columns, column.name);
    if (position && current.contains(column.name)) {
      HiveType& type = table_.columns[*position].type;
      if (HoldsValuesOf(column.type, type)) type = column.type;
      if (HoldsValuesOf(type, column.type)) continue;
    }
    SetAside(column.name);
    table_.columns.push_back(column);
  }
}

void KeptTable::SetAside(const std::string& name) {
  const std::optional<std::size_t> position = FindColumn(table_.columns, name);
  for (int number = 1; position; ++number) {
    const std::string free = fmt::format("{}_old{}", name, number);
    if (FindColumn(table_.columns, free) || FindColumn(source_, free)) continue;
    table_.columns[*position].name = free;
    return;
  }
}

bool KeptTable::HasNewDefinition() const {
  return !before_ || before_->columns != table_.columns ||
         before_->properties.at(kKeptColumnsProperty) != table_.properties.at(kKeptColumnsProperty);
}

std::int64_t KeptTable::counter() const {
  return ParseInteger(FindProperty(table_.properties, kKeptCounterProperty).value_or(""))
      .value_or(0);
}

void KeptTable::SetCounter(std::int64_t value) {
  table_.properties[kKeptCounterProperty] = std::to_string(value);
}

IndexedTable& KeptTable::Open(const std::string& closing_column) {
  Warehouse& warehouse = context_.warehouse;
  std::unique_ptr<StoredRows> stored;
  if (IsIceberg(table_)) {
    iceberg::DefinitionChange change;
    for (std::size_t i = 0; before_ && i < before_->columns.size(); ++i) {
      if (before_->columns[i].name != table_.columns[i].name)
        change.renames[before_->columns[i].name] = table_.columns[i].name;
    }
    auto& update =
        iceberg::TableUpdate::Of(warehouse, context_.transaction, before_.value_or(table_));
    if (before_) update.Define(table_, change);
    stored = OpenIcebergRows(warehouse, table_, &context_.transaction, context_.space);
  } else {
    stored = OpenFolderRows(warehouse, before_.value_or(table_), table_);
  }
  Schema given = own_columns_;
  given.insert(given.end(), source_.begin(), source_.end());
  shaper_.emplace(given, table_, ImportShape{.has_chosen_columns = true}, warehouse.settings());
  given_schema_ = ArrowSchemaOf(given);
  return indexed_.emplace(
      warehouse, context_.space, table_, std::move(stored),
      IndexedTable::Layout{source_, KeyPositionsOf(context_.target), closing_column});
}

Batch KeptTable::Join(std::vector<std::shared_ptr<arrow::ArrayData>> own,
                      const Batch& source_rows) const {
  own.insert(own.end(), source_rows->column_data().begin(), source_rows->column_data().end());
  return shaper_.value().Shape(
      arrow::RecordBatch::Make(given_schema_, source_rows->num_rows(), std::move(own)), 1);
}

}  // namespace forage
