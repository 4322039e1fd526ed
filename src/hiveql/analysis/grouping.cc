#include "hiveql/analysis/grouping.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {
namespace {

constexpr std::size_t kCubeKeysMax = 12;
constexpr std::size_t kGroupingBitsMax = 31;

}  // namespace

void Grouping::NoteKey(ColumnId key) {
  if (std::ranges::find(keys_, key) == keys_.end()) keys_.push_back(key);
}

void Grouping::AddKey(const Expression& expression, ColumnId key) {
  if (const NamedColumn* column = scope_.Find(expression)) {
    keys_by_column_.emplace(column->id, key);
  } else {
    keys_by_expression_.emplace_back(&expression, key);
  }
  NoteKey(key);
}

void Grouping::AddColumnKey(ColumnId before, ColumnId key) {
  keys_by_column_.emplace(before, key);
  NoteKey(key);
}

void Grouping::SetCube(const Position& position) {
  if (keys_.size() > kCubeKeysMax) {
    throw ErrorAt(position, fmt::format("CUBE takes at most {} keys", kCubeKeysMax),
                  "list the wanted combinations in GROUPING SETS");
  }
  sets_sql_ = "CUBE (" + ColumnsSql(keys_) + ')';
}

void Grouping::SetSets(const std::vector<std::vector<ColumnId>>& sets) {
  keys_in_no_set_.insert(keys_.begin(), keys_.end());
  std::vector<std::string> texts;
  for (const std::vector<ColumnId>& set : sets) {
    for (const ColumnId key : set) keys_in_no_set_.erase(key);
    texts.push_back('(' + ColumnsSql(set) + ')');
  }
  sets_sql_ = "GROUPING SETS (" + Join(texts, ", ") + ')';
}

Typed Grouping::AddArgument(Typed argument) {
  for (const auto& [column, value] : arguments_) {
    if (value.deterministic && value.sql == argument.sql) return analysis_.Value(column);
  }
  return analysis_.Value(analysis_.ColumnFor(std::move(argument), arguments_));
}

Typed Grouping::AddAggregate(Typed aggregate) {
  return analysis_.Value(analysis_.ColumnFor(std::move(aggregate), aggregates_));
}

std::optional<ColumnId> Grouping::FindKey(const Expression& expression) const {
  std::optional<ColumnId> key;
  if (const NamedColumn* column = scope_.Find(expression)) {
    key = FindKey(column->id);
  } else {
    const auto same = std::ranges::find_if(
        keys_by_expression_, [&](const auto& entry) { return AreSame(expression, *entry.first); });
    if (same != keys_by_expression_.end()) key = same->second;
  }
  if (key && scope_.has_several_tables()) QualifyNamesIn(expression);
  return key;
}

// An expression that repeats a key is never bound, so the binder does not see its names.
void Grouping::QualifyNamesIn(const Expression& expression) const {
  if (const NamedColumn* column = scope_.Find(expression)) {
    QualifyInViewText(analysis_, scope_, expression, *column);
    return;
  }
  // A name in a lambda may be its parameter.
  if (expression.kind == ExpressionKind::kCall && expression.text == "->") return;
  for (const Expression& operand : expression.operands) QualifyNamesIn(operand);
}

std::optional<ColumnId> Grouping::FindKey(ColumnId before) const {
  const auto found = keys_by_column_.find(before);
  return found == keys_by_column_.end() ? std::nullopt : std::optional(found->second);
}

ColumnSet Grouping::KeyColumns() const {
  ColumnSet columns;
  for (const auto& [before, key] : keys_by_column_) columns.insert(before);
  return columns;
}

Typed Grouping::KeyValue(ColumnId key) const {
  Typed value = analysis_.Value(key);
  if (keys_in_no_set_.contains(key)) value.sql = NullLiteral(value.type).sql;
  return value;
}

Typed Grouping::SummedOver(const std::vector<ColumnId>& keys) {
  if (keys.size() > kGroupingBitsMax) {
    throw Error({.cause = fmt::format("GROUPING__ID and grouping() cover at most {} keys",
                                      kGroupingBitsMax)});
  }
  std::string sum = "0";
  for (std::size_t i = 0; i < keys.size() && !sets_sql_.empty(); ++i) {
    sum += fmt::format(" + {}", 1U << (keys.size() - 1 - i));
    if (!keys_in_no_set_.contains(keys[i])) sum += " * grouping(" + ColumnSql(keys[i]) + ')';
  }
  return AddAggregate({fmt::format("CAST({} AS INTEGER)", sum), {.kind = TypeKind::kInt}});
}

std::optional<Typed> Grouping::GroupingId() {
  return sets_sql_.empty() ? std::nullopt : std::optional(SummedOver(keys_));
}

void Grouping::ApplyTo(Plan& plan) {
  AddColumns(plan, std::move(arguments_));
  AddGrouping(plan, keys_, sets_sql_, std::move(aggregates_));
}

bool Grouping::AreSame(const Expression& left, const Expression& right) const {
  if (left.text != right.text) return false;
  // It may go unbound, and a view's text must still name its function's database.
  if (left.kind == ExpressionKind::kCall) FindCalledKind(analysis_, left);
  const NamedColumn* left_column = scope_.Find(left);
  const NamedColumn* right_column = scope_.Find(right);
  if (left_column || right_column) {
    return left_column && right_column && left_column->id == right_column->id;
  }
  return left.kind == right.kind && left.type == right.type && left.distinct == right.distinct &&
         left.window == right.window && left.query == right.query &&
         std::ranges::equal(left.operands, right.operands,
                            [&](const auto& a, const auto& b) { return AreSame(a, b); });
}

void QualifyInViewText(Analysis& analysis, const Scope& scope, const Expression& reference,
                       const NamedColumn& column) {
  if (reference.kind != ExpressionKind::kName) return;
  if (column.qualifier.empty() || column.name != reference.text || !scope.CanName({column})) return;
  analysis.edits().push_back(
      {reference.position, reference.position.offset, QuoteName(column.qualifier) + '.'});
}

bool HasAggregate(Analysis& analysis, const Expression& expression, bool or_window) {
  const auto has = [&](const Expression& part) { return HasAggregate(analysis, part, or_window); };
  if (const Window* window = expression.window.get()) {
    if (or_window || std::ranges::any_of(window->partition_by, has) ||
        std::ranges::any_of(window->order_by, has, &SortKey::expression)) {
      return true;
    }
  } else if (expression.kind == ExpressionKind::kCall &&
             (expression.text == "grouping" ||
              FindCalledKind(analysis, expression) == FunctionKind::kAggregate)) {
    return true;
  }
  return std::ranges::any_of(expression.operands, has);
}

}  // namespace forage::hiveql
