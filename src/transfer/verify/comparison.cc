#include "transfer/verify/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "transfer/table/import_plan.h"
#include "types/column_view.h"
#include "types/projection.h"
#include "types/struct_fields.h"

namespace forage {
namespace {

ComparedForm FormFor(const HiveType& left, const HiveType& right, bool is_json) {
  const auto both = [&](const auto& is) { return is(left) && is(right); };
  if (is_json || left.IsNested() || right.IsNested()) return ComparedForm::kJson;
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
  const Schema columns = PartitionValueColumns(table);
  for (const PartitionSpec& spec : specs) {
    const bool is_column = spec.transform.empty();
    if (is_column ? FindColumn(columns, spec.name).has_value()
                  : std::ranges::count(table.partitioning, spec.Field()) > 0)
      continue;
    throw Error({.place = table.name.ToString(),
                 .cause = is_column ? "it has no partition column " + Quoted(spec.name)
                                    : "it is not partitioned by " + spec.Field().ToString(),
                 .fix = NearNameHint(spec.name, ColumnNames(columns), "leave out --partition-by")});
  }
}

// Null where the source has the column itself, or nothing says how to compute it.
std::shared_ptr<PartitionExpression> ExpressionFor(const std::string& column, const Table& table,
                                                   const Schema& source,
                                                   const VerifyOptions& options,
                                                   const Settings& settings) {
  const auto given = std::ranges::find(options.partition_by, column, &PartitionSpec::name);
  if (given != options.partition_by.end() && !given->expression.empty()) {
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

bool HasChosenColumns(const SideDefinition& side) {
  return side.facts.is_query || !side.facts.columns.empty();
}

// Chosen columns may hold only part of a key, or a joined table's.
std::vector<std::string> KeyOfEither(const SideDefinition& source, const SideDefinition& target) {
  if (HasChosenColumns(source) || HasChosenColumns(target)) return {};
  return source.rows.key_columns.empty() ? target.rows.key_columns : source.rows.key_columns;
}

void NoteLeftOut(const std::vector<std::string>& names, std::string_view side,
                 VerifyReport& report) {
  if (names.empty()) return;
  report.notes.push_back(fmt::format("Not compared, as the {} does not give it: {}.", side,
                                     Printable(Join(names, ", "))));
}

}  // namespace

Comparison PlanComparison(const SideDefinition& source, const SideDefinition& target,
                          const Table* table, const VerifyOptions& options,
                          const Settings& settings, VerifyReport& report) {
  if (table != nullptr) CheckPartitionNames(*table, options.partition_by);
  const Schema& source_columns = source.rows.columns;
  const std::vector<std::string> key = KeyOfEither(source, target);

  const Schema partition_columns = table != nullptr ? PartitionValueColumns(*table) : Schema();
  Comparison comparison;
  std::vector<bool> is_matched(source_columns.size());
  std::vector<std::string> left_out;
  for (std::size_t i = 0; i < target.rows.columns.size(); ++i) {
    const Column& stored = target.rows.columns[i];
    const std::string& name = stored.name;
    ComparedColumn column{
        .name = name,
        .target_type = stored.type,
        .target_index = i,
        .is_partition = FindColumn(partition_columns, name).has_value(),
        .names_folder = table != nullptr && FindColumn(table->partition_columns, name).has_value()};
    if (table != nullptr)
      column.expression = ExpressionFor(name, *table, source_columns, options, settings);
    const std::optional<std::size_t> index = FindColumn(source_columns, name);
    const bool is_read = index && !column.expression;
    if (!is_read && !column.expression) {
      (HasChosenColumns(source) || column.is_partition ? left_out : report.only_in_target)
          .push_back(name);
      continue;
    }
    if (is_read) is_matched[column.source_index = *index] = true;
    column.source_type = WithFieldSpellingsOf(
        is_read ? source_columns[*index].type : column.expression->type(), stored.type);
    const bool is_json =
        HasName(source.rows.json_columns, name) || HasName(target.rows.json_columns, name);
    column.form = FormFor(column.source_type, column.target_type, is_read && is_json);
    const bool is_key = !column.is_partition && HasName(key, name);
    auto& columns = comparison.columns;
    const auto others_end = columns.end() - std::ssize(comparison.partition_columns);
    columns.insert(is_key                ? columns.begin() + comparison.key_count++
                   : column.is_partition ? columns.end()
                                         : others_end,
                   column);
    if (column.is_partition) comparison.partition_columns.push_back(stored);
  }
  if (std::ranges::find(is_matched, true) == is_matched.end()) {
    throw Error({.place = target.facts.name,
                 .cause = "it shares no column with the source, which has " +
                          Printable(Join(ColumnNames(source_columns), ", ")),
                 .fix = "check both names, or rename the columns with AS in --query"});
  }
  NoteLeftOut(std::exchange(left_out, {}), "source", report);
  for (std::size_t i = 0; i < source_columns.size(); ++i) {
    if (is_matched[i]) continue;
    (HasChosenColumns(target) ? left_out : report.only_in_source).push_back(source_columns[i].name);
  }
  NoteLeftOut(left_out, "target", report);
  for (const ComparedColumn& column : comparison.columns) report.columns.push_back(column.name);
  return comparison;
}

}  // namespace forage
