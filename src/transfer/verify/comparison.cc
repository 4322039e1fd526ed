#include "transfer/verify/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "transfer/table/import_plan.h"
#include "types/column_view.h"
#include "types/projection.h"

namespace forage {
namespace {

ComparedForm FormFor(const HiveType& left, const HiveType& right, bool is_json) {
  const auto both = [&](const auto& is) { return is(left) && is(right); };
  if (is_json || right.IsNested()) return ComparedForm::kJson;
  if (both([](auto& type) { return type.IsInteger() || type.kind == TypeKind::kBoolean; })) {
    return ComparedForm::kInteger;
  }
  if (both([](auto& type) { return type.IsText() || type.kind == TypeKind::kBinary; })) {
    return ComparedForm::kBytes;
  }
  return left.kind == right.kind && left.scale == right.scale ? ComparedForm::kFixed
                                                              : ComparedForm::kNeutralText;
}

void CheckPartitionNames(const Table& table, const std::vector<PartitionSpec>& specs) {
  for (const PartitionSpec& spec : specs) {
    if (FindColumn(table.partition_columns, spec.name)) continue;
    throw Error({.place = table.name.ToString(),
                 .cause = "it has no partition column " + Quoted(spec.name),
                 .fix = NearNameHint(spec.name, ColumnNames(table.partition_columns),
                                     "leave out --partition-by")});
  }
}

// Null where MySQL has the column itself, or nothing says how to compute it.
std::shared_ptr<PartitionExpression> ExpressionFor(const std::string& column, const Table& table,
                                                   const Schema& source,
                                                   const VerifyRequest& request,
                                                   const Settings& settings) {
  const auto given = std::ranges::find(request.partition_by, column, &PartitionSpec::name);
  if (given != request.partition_by.end() && !given->expression.empty()) {
    return CompilePartitionExpression(given->expression, source, settings);
  }
  const std::string remembered = RememberedExpression(table, column);
  if (remembered.empty() || FindColumn(source, column)) return nullptr;
  try {
    return CompilePartitionExpression(remembered, source, settings);
  } catch (const Error&) {  // It needs a column that is not read. The caller notes the omission.
    return nullptr;
  }
}

}  // namespace

Comparison PlanComparison(const SourceDefinition& definition, const Table& table,
                          const Schema& table_rows, const VerifyRequest& request,
                          const Settings& settings, VerifyReport& report) {
  CheckPartitionNames(table, request.partition_by);
  const Schema& source = definition.columns;
  const InputFacts& input = request.source.facts();
  const bool has_chosen_columns = input.is_query || !input.columns.empty();

  Comparison comparison;
  std::vector<bool> is_matched(source.size());
  std::vector<std::string> left_out;
  for (std::size_t i = 0; i < table_rows.size(); ++i) {
    const std::string& name = table_rows[i].name;
    ComparedColumn column{.name = name,
                          .table_type = table_rows[i].type,
                          .table_index = i,
                          .is_partition = FindColumn(table.partition_columns, name).has_value()};
    if (column.is_partition)
      column.expression = ExpressionFor(name, table, source, request, settings);
    const std::optional<std::size_t> index = FindColumn(source, name);
    const bool is_read = index && !column.expression;
    if (!is_read && !column.expression) {
      (has_chosen_columns || column.is_partition ? left_out : report.only_in_table).push_back(name);
      continue;
    }
    if (is_read) is_matched[column.mysql_index = *index] = true;
    column.mysql_type = is_read ? source[column.mysql_index].type : column.expression->type();
    column.form = FormFor(column.mysql_type, column.table_type,
                          is_read && HasName(definition.json_columns, name));
    if (column.is_partition) comparison.partition_columns.push_back(table_rows[i]);
    // Chosen columns may hold only part of a key, or a joined table's.
    const bool is_key =
        !has_chosen_columns && !column.is_partition && HasName(definition.key_columns, name);
    auto& columns = comparison.columns;
    columns.insert(is_key ? columns.begin() + comparison.key_count++ : columns.end(), column);
  }
  if (std::ranges::find(is_matched, true) == is_matched.end()) {
    throw Error({.place = table.name.ToString(),
                 .cause = "it shares no column with the source, which has " +
                          Printable(Join(ColumnNames(source), ", ")),
                 .fix = "check both names, or rename the columns with AS in --query"});
  }
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (!is_matched[i]) report.only_in_mysql.push_back(source[i].name);
  }
  for (const ComparedColumn& column : comparison.columns) report.columns.push_back(column.name);
  if (!left_out.empty()) {
    report.notes.push_back(
        fmt::format("Not compared, as the source does not give it: {}.", Join(left_out, ", ")));
  }
  return comparison;
}

}  // namespace forage
