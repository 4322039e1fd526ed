#include "transfer/table/import_plan.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "transfer/table/partition_values.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"
#include "types/exact_conversion.h"

namespace forage {
namespace {

// Where a table keeps the expression of a partition column, for the next import.
std::string ExpressionProperty(const std::string& column) { return "forage.partition." + column; }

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
  for (const PartitionSpec& spec : shape.partition_by) {
    const Column column = NewPartitionColumn(spec, source, settings);
    const auto refuse = [&](std::string cause, std::string fix) {
      return Error({"partition column " + spec.name, std::move(cause), std::move(fix)});
    };
    if (FindColumn(table.partition_columns, spec.name))
      throw refuse("it is named twice", "keep one");
    if (IsHiddenName(spec.name)) {
      throw refuse("Hive skips folders whose names start with '_'",
                   fmt::format("name it otherwise, as in \"part=`{}`\"", spec.name));
    }
    if (column.type.kind == TypeKind::kBinary || column.type.kind == TypeKind::kVoid ||
        column.type.kind >= TypeKind::kIntervalYearMonth) {
      throw refuse("a folder cannot be named by a value of type " + column.type.ToString(),
                   "partition by text, a number or a date");
    }
    table.partition_columns.push_back(column);
  }
  for (const Column& column : source) {
    if (FindColumn(table.partition_columns, column.name)) continue;
    table.columns.push_back({ToLower(column.name), column.type, column.comment});
  }
  AdoptShape(table, shape);
  return table;
}

void AdoptShape(Table& table, const ImportShape& shape) {
  const auto conflict = [&](std::string cause, std::string_view flag) {
    return Error({table.name.ToString(), std::move(cause),
                  fmt::format("leave out {}, or import into a new table", flag)});
  };
  if (shape.format && *shape.format != table.format.Kind()) {
    throw conflict(fmt::format("the table's format is {}", FormatName(table.format.Kind())),
                   "--format");
  }
  if (shape.partition_by.empty()) return;
  const std::vector<std::string> names = ColumnNames(table.partition_columns);
  if (!std::ranges::equal(shape.partition_by, names, {}, &PartitionSpec::name)) {
    throw conflict(names.empty() ? "the table has no partitions"
                                 : "the table is partitioned by " + Join(names, ", "),
                   "--partition-by");
  }
  for (const PartitionSpec& spec : shape.partition_by) {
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
  for (const Column& column : source) {
    if (FindColumn(target_, column.name)) continue;
    throw Error(
        {.place = table.name.ToString(),
         .cause = "the table has no column " + Quoted(column.name) + ", which the source has",
         .fix = "add it to the table, or leave it out with --columns"});
  }
  for (std::size_t i = 0; i < target_.size(); ++i) {
    const Origin& origin = origins_.emplace_back(FindOrigin(table, i, shape, settings));
    if ((!origin.source_index && !origin.expression) || MayConvert(TypeOf(origin), target_[i].type))
      continue;
    throw Error({.place = fmt::format("{}, column {}", table.name.ToString(), target_[i].name),
                 .cause = fmt::format("its type {} cannot hold the source's {}",
                                      target_[i].type.ToString(), TypeOf(origin).ToString()),
                 .fix = "convert the column in --query"});
  }
}

RowShaper::Origin RowShaper::FindOrigin(const Table& table, std::size_t target_index,
                                        const ImportShape& shape, const Settings& settings) const {
  const std::string& name = target_[target_index].name;
  const bool is_partition = target_index >= table.columns.size();
  const std::optional<std::size_t> index = FindColumn(source_, name);
  if (is_partition) {
    const PartitionSpec spec =
        shape.partition_by.empty()
            ? PartitionSpec{name, index ? "" : RememberedExpression(table, name)}
            : shape.partition_by[target_index - table.columns.size()];
    if (!spec.expression.empty()) return {.expression = CompileFor(spec, source_, settings)};
  }
  if (index || (!is_partition && shape.has_chosen_columns))
    return {.source_index = index, .is_only_in_folder = is_partition};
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
    columns.push_back(
        TypeOf(origin) == target_[i].type
            ? values
            : ConvertExactly(ColumnView(TypeOf(origin), *values), rows, target_[i], first_row));
    if (!origin.is_only_in_folder) continue;
    const std::string& name = target_[i].name;
    CheckPartitionValues(ColumnView(target_[i].type, *columns.back()), rows, first_row, name,
                         KeepAsColumnFix(name));
  }
  return arrow::RecordBatch::Make(arrow_schema_, rows, std::move(columns));
}

}  // namespace forage
