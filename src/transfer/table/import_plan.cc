#include "transfer/table/import_plan.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/write/definition.h"
#include "transfer/table/partition_values.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"
#include "types/column_lookup.h"
#include "types/exact_conversion.h"
#include "types/nested_conversion.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

constexpr const char* kExpressionPrefix = "forage.partition.";

// Where a table keeps the expression of a partition column, for the next import.
std::string ExpressionProperty(const std::string& column) { return kExpressionPrefix + column; }

std::unique_ptr<PartitionExpression> CompileFor(const PartitionSpec& spec, const Schema& source,
                                                const Settings& settings) {
  try {
    if (FindColumn(source, spec.name)) {
      throw Error({.cause = "the source has a column of this name, whose values would be lost",
                   .fix = "give the partition column another name"});
    }
    return CompilePartitionExpression(spec.expression, source, settings);
  } catch (const Error& error) {
    error.ThrowAt("partition column " + spec.name);
  }
}

void CheckSourceNames(const Schema& source) {
  std::set<std::string> seen;
  for (const Column& column : source) {
    const bool is_usable = !column.name.empty() && column.name == Printable(column.name) &&
                           column.name.find_first_of(".:,") == std::string::npos;
    if (is_usable && seen.insert(ToLower(column.name)).second) continue;
    throw Error({.place = "column " + Quoted(column.name),
                 .cause = is_usable
                              ? "the source has two columns of this name"
                              : "a Hive column's name cannot be empty, or hold '.', ':' or ','",
                 .fix = "rename it with AS in --query"});
  }
}

Column NewPartitionColumn(const PartitionSpec& spec, const Schema& source,
                          const Settings& settings) {
  if (spec.expression.empty()) {
    const Column& column = source[SourceColumn(source, spec.name)];
    return {spec.name, column.type, column.comment};
  }
  CheckObjectName(spec.name);
  return {spec.name, CompileFor(spec, source, settings)->type()};
}

std::string KeepAsColumnFix(const std::string& column) {
  // The shell would run what stands in backticks between double quotes.
  return fmt::format(
      "import into a new table with --partition-by '{0}_part=`{0}`', which also "
      "keeps {0} as an ordinary column",
      column);
}

Error PartitionRefusal(const PartitionSpec& spec, std::string cause, std::string fix) {
  return Error({"partition column " + spec.name, std::move(cause), std::move(fix)});
}

void CheckNoTransform(const PartitionSpec& spec, std::string_view fix) {
  if (spec.transform.empty()) return;
  throw Error({.place = "--partition-by " + Quoted(spec.Field().ToString()),
               .cause = "only an Iceberg table can be partitioned by a transform",
               .fix = fmt::format("{}, or write NAME=EXPRESSION, as in "
                                  "\"month=date_format(created,'yyyyMM')\"",
                                  fix)});
}

void AddPartitionColumn(const PartitionSpec& spec, const Schema& source, const Settings& settings,
                        Table& table) {
  CheckNoTransform(spec, "add --format iceberg");
  const Column column = NewPartitionColumn(spec, source, settings);
  if (FindColumn(table.partition_columns, spec.name))
    throw PartitionRefusal(spec, "it is named twice", "keep one");
  if (IsHiddenName(spec.name)) {
    throw PartitionRefusal(spec, "Hive skips folders whose names start with '_'",
                           fmt::format("name it otherwise, as in \"part=`{}`\"", spec.name));
  }
  if (column.type.kind == TypeKind::kBinary || column.type.kind == TypeKind::kVoid ||
      column.type.kind >= TypeKind::kIntervalYearMonth) {
    throw PartitionRefusal(spec,
                           "a folder cannot be named by a value of type " + column.type.ToString(),
                           "partition by text, a number or a date");
  }
  table.partition_columns.push_back(column);
}

// An expression becomes a column after the source's.
void AddPartitionField(const PartitionSpec& spec, const Schema& source, const Settings& settings,
                       Table& table) {
  const Column column = NewPartitionColumn(spec, source, settings);
  if (std::ranges::count(table.partitioning, spec.Field()) > 0)
    throw PartitionRefusal(spec, "it is named twice", "keep one");
  if (!spec.expression.empty()) table.columns.push_back(column);
  table.partitioning.push_back(spec.Field());
}

std::vector<PartitionTransform> PartitionFieldsOf(const Table& table) {
  std::vector<PartitionTransform> fields = table.partitioning;
  for (const Column& column : table.partition_columns) fields.push_back({"identity", column.name});
  return fields;
}

const PartitionSpec* FindSpec(const std::vector<PartitionSpec>& specs, std::string_view column) {
  const auto found = std::ranges::find_if(specs, [&](const PartitionSpec& spec) {
    return spec.transform.empty() && EqualsIgnoreCase(spec.name, column);
  });
  return found == specs.end() ? nullptr : &*found;
}

}  // namespace

Table NewImportTable(const TableName& name, const Path& location, const Schema& source,
                     const ImportShape& shape, const Settings& settings) {
  CheckSourceNames(source);
  Table table{.name = name,
              .kind = shape.external_location ? TableKind::kExternal : TableKind::kManaged,
              .format = shape.storage.value_or(
                  StorageFormat::Of(shape.format.value_or(FileFormat::kParquet))),
              .location = location,
              .properties = shape.properties};
  for (const Column& column : source)
    table.columns.push_back({ToLower(column.name), column.type, column.comment});
  for (const PartitionSpec& spec : shape.partition_by)
    (shape.is_iceberg ? AddPartitionField : AddPartitionColumn)(spec, source, settings, table);
  std::erase_if(table.columns, [&](const Column& column) {
    return FindColumn(table.partition_columns, column.name).has_value();
  });
  if (shape.is_iceberg) {
    iceberg::MakeIcebergTable(table);
    iceberg::Metadata trial;  // It refuses a transform that does not suit its column.
    iceberg::ApplyDefinition({}, table, {}, trial);
  }
  AdoptShape(table, shape);
  return table;
}

Schema PartitionValueColumns(const Table& table) {
  Schema columns = table.partition_columns;
  for (const PartitionTransform& field : table.partitioning) {
    const std::optional<std::size_t> index = FindColumn(table.columns, field.column);
    if (index && field.transform == "identity") columns.push_back(table.columns[*index]);
  }
  return columns;
}

bool DecidesPartition(const Table& table, std::string_view column) {
  return std::ranges::any_of(PartitionFieldsOf(table), [&](const PartitionTransform& field) {
    return EqualsIgnoreCase(field.column, column);
  });
}

void AdoptShape(Table& table, const ImportShape& shape) {
  const auto conflict = [&](std::string cause, std::string_view flag) {
    return Error({table.name.ToString(), std::move(cause),
                  fmt::format("leave out {}, or import into a new table", flag)});
  };
  if (IsIceberg(table) ? shape.format.has_value()
                       : shape.is_iceberg || (shape.format && shape.format != table.format.Kind()))
    throw conflict("the table's format is " + FormatLabel(table), "--format");
  for (const auto& [name, value] : shape.properties) table.properties[name] = value;
  if (shape.partition_by.empty()) return;
  for (const PartitionSpec& spec : shape.partition_by) {
    if (!IsIceberg(table)) CheckNoTransform(spec, "import into a new table with --format iceberg");
  }
  const std::vector<PartitionTransform> fields = PartitionFieldsOf(table);
  if (!std::ranges::equal(shape.partition_by, fields, {}, &PartitionSpec::Field)) {
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(), &PartitionTransform::ToString);
    throw conflict(names.empty() ? "the table has no partitions"
                                 : "the table is partitioned by " + Join(names, ", "),
                   "--partition-by");
  }
  for (const PartitionSpec& spec : shape.partition_by) {
    if (!spec.transform.empty()) continue;
    // A remembered constant would put today's rows into the partition of an earlier day.
    if (!spec.UsesColumns()) {
      table.properties.erase(ExpressionProperty(spec.name));
    } else {
      table.properties[ExpressionProperty(spec.name)] = spec.expression;
    }
  }
}

std::string RememberedExpression(const Table& table, const std::string& column) {
  return FindProperty(table.properties, ExpressionProperty(column)).value_or("");
}

bool IsExpressionProperty(std::string_view name) { return name.starts_with(kExpressionPrefix); }

std::string ExpressionOf(const Table& table, const std::vector<PartitionSpec>& given,
                         const std::string& column) {
  const PartitionSpec* spec = FindSpec(given, column);
  return spec != nullptr ? spec->expression : RememberedExpression(table, column);
}

void CheckSameExpressions(const Table& table, const ImportShape& shape) {
  for (const PartitionSpec& spec : shape.partition_by) {
    const auto remembered = FindProperty(table.properties, ExpressionProperty(spec.name));
    if (!remembered || !spec.UsesColumns() ||
        ReplaceAll(*remembered, " ", "") == ReplaceAll(spec.expression, " ", ""))
      continue;
    throw Error(
        {.place = table.name.ToString(),
         .cause = fmt::format("its partition column {} is {}", spec.name, Printable(*remembered)),
         .fix = "leave out --partition-by, or add --force to change it from now on"});
  }
}

RowShaper::RowShaper(const Schema& source, const Table& table, const ImportShape& shape,
                     const Settings& settings)
    : source_(source), target_(AllColumns(table)) {
  CheckSourceNames(source);
  arrow_schema_ = ArrowSchemaOf(target_);
  const ColumnLookup in_source(source);
  const ColumnLookup in_target(target_);
  for (const Column& column : source) {
    if (in_target.Find(column.name)) continue;
    throw Error(
        {.place = table.name.ToString(),
         .cause = "the table has no column " + Quoted(column.name) + ", which the source has",
         .fix = "add it to the table, or leave it out with --columns"});
  }
  for (std::size_t i = 0; i < target_.size(); ++i) {
    const Origin& origin = origins_.emplace_back(
        FindOrigin(table, i, in_source.Find(target_[i].name), shape, settings));
    if ((!origin.source_index && !origin.expression) ||
        (IsIceberg(table) ? MayConvertNested : MayConvert)(TypeOf(origin), target_[i].type))
      continue;
    throw Error({.place = fmt::format("{}, column {}", table.name.ToString(), target_[i].name),
                 .cause = fmt::format("its type {} cannot hold the source's {}",
                                      target_[i].type.ToString(), TypeOf(origin).ToString()),
                 .fix = "convert the column in --query"});
  }
}

RowShaper::Origin RowShaper::FindOrigin(const Table& table, std::size_t target_index,
                                        std::optional<std::size_t> index, const ImportShape& shape,
                                        const Settings& settings) const {
  const std::string& name = target_[target_index].name;
  const bool is_partition = FindColumn(PartitionValueColumns(table), name).has_value();
  if (!index || FindSpec(shape.partition_by, name) != nullptr) {
    const PartitionSpec spec{name, ExpressionOf(table, shape.partition_by, name)};
    if (!spec.expression.empty()) return {.expression = CompileFor(spec, source_, settings)};
  }
  if (index || (!is_partition && shape.has_chosen_columns))
    return {.source_index = index, .is_only_in_folder = target_index >= table.columns.size()};
  throw Error({.place = table.name.ToString(),
               .cause = "the source has no column " + Quoted(name) + ", which the table has",
               .fix = is_partition ? fmt::format("compute it with --partition-by \"{}=...\"", name)
                                   : "to leave it NULL, list the other columns with --columns"});
}

const HiveType& RowShaper::TypeOf(const Origin& origin) const {
  return origin.expression ? origin.expression->type() : source_[*origin.source_index].type;
}

Batch RowShaper::Shape(const Batch& batch, std::int64_t first_row) const {
  const std::int64_t rows = batch->num_rows();
  arrow::ArrayDataVector columns;
  for (std::size_t i = 0; i < target_.size(); ++i) {
    const Origin& origin = origins_[i];
    if (!origin.source_index && !origin.expression) {
      ColumnBuilder nulls(target_[i].type);
      while (nulls.size() < rows) nulls.AppendNull();
      columns.push_back(nulls.Finish());
      continue;
    }
    const auto values = origin.expression ? origin.expression->Evaluate(batch)
                                          : batch->column_data()[*origin.source_index];
    columns.push_back(TypeOf(origin) == target_[i].type
                          ? values
                          : ConvertNested(TypeOf(origin), values, target_[i], first_row));
    if (!origin.is_only_in_folder) continue;
    const std::string& name = target_[i].name;
    CheckPartitionValues(ColumnView(target_[i].type, *columns.back()), rows, first_row, name,
                         KeepAsColumnFix(name));
  }
  return arrow::RecordBatch::Make(arrow_schema_, rows, std::move(columns));
}

}  // namespace forage
