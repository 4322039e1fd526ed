#include "hiveql/analysis/binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/casts.h"
#include "hiveql/analysis/comparisons.h"
#include "hiveql/analysis/java_calls.h"
#include "hiveql/analysis/join_operands.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/membership.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

constexpr auto kIntervalUnitsByName = std::to_array<std::pair<std::string_view, IntervalUnit>>({
    {"year", IntervalUnit::kYear},
    {"month", IntervalUnit::kMonth},
    {"day", IntervalUnit::kDay},
    {"hour", IntervalUnit::kHour},
    {"minute", IntervalUnit::kMinute},
    {"second", IntervalUnit::kSecond},
    {"year to month", IntervalUnit::kYearToMonth},
    {"day to second", IntervalUnit::kDayToSecond},
});

IntervalUnit IntervalUnitNamed(std::string_view name) {
  return std::ranges::find(kIntervalUnitsByName, name, [](const auto& row) { return row.first; })
      ->second;
}

// An operation that names the default partition, such as city = '__HIVE_DEFAULT_PARTITION__', was
// written for Hive. So its partition columns show that name even where they are otherwise NULL.
void KeepDefaultPartitionName(Analysis& analysis, std::vector<Typed>& operands) {
  if (std::ranges::none_of(operands, [](const Typed& operand) {
        return operand.constant && operand.constant->text == kDefaultPartitionValue;
      })) {
    return;
  }
  for (Typed& operand : operands) {
    const auto column = AsColumn(operand.sql);
    if (!column || !analysis.nulled_partition_columns().contains(*column)) continue;
    const std::vector<CaseBranch> branches = {
        {IsNull(operand), StringLiteral(kDefaultPartitionValue)}};
    operand = Case(std::nullopt, branches, operand);
  }
}

Typed Operate(const Expression& expression, const std::vector<Typed>& values);

std::optional<Typed> AsLiteral(const Expression& expression) {
  if (expression.kind <= ExpressionKind::kTypedString) return Operate(expression, {});
  if (expression.kind != ExpressionKind::kUnary) return std::nullopt;
  const auto operand = AsLiteral(expression.operands[0]);
  return operand ? std::optional(Operate(expression, {*operand})) : std::nullopt;
}

// The fields of `row`, which is `written` once bound. None unless it is a struct of literals.
std::vector<Typed> LiteralFields(const Expression& written, const Typed& row) {
  if (written.kind != ExpressionKind::kCall || row.type.kind != TypeKind::kStruct) return {};
  const std::size_t step = written.text == "named_struct" ? 2 : 1;
  std::vector<Typed> fields;
  for (std::size_t i = step - 1; i < written.operands.size(); i += step) {
    auto field = AsLiteral(written.operands[i]);
    if (!field) return {};
    fields.push_back(*std::move(field));
  }
  if (MakeStruct(NumberedFieldNames("", 0, fields.size()), fields).sql != row.sql) return {};
  return fields;
}

Typed OperateIn(const Expression& expression, const std::vector<Typed>& values) {
  std::vector<std::vector<Typed>> rows;
  for (std::size_t i = 1; values[0].type.IsNested() && i < values.size(); ++i) {
    rows.push_back(LiteralFields(expression.operands[i], values[i]));
  }
  return In(values[0], std::span(values).subspan(1), rows);
}

Typed Operate(const Expression& expression, const std::vector<Typed>& values) {
  using enum ExpressionKind;
  const std::string& text = expression.text;
  switch (expression.kind) {
    case kNull:
      return NullLiteral();
    case kBoolean:
      return BooleanLiteral(text == "true");
    case kNumber:
      return NumberLiteral(text);
    case kString:
      return StringLiteral(text);
    case kTypedString:
      return expression.type.kind == TypeKind::kDate ? DateLiteral(text) : TimestampLiteral(text);
    case kInterval:
      return Interval(values[0], IntervalUnitNamed(text));
    case kSubscript:
      return Subscript(values[0], values[1]);
    case kUnary:
      return UnaryOperator(text, values[0]);
    case kBinary:
      return BinaryOperator(text, values[0], values[1]);
    case kAnd:
    case kOr:
      return ConnectInOrder(values, expression.kind == kAnd);
    case kIsNull:
      return IsNull(values[0]);
    case kBetween:
      return Between(values[0], values[1], values[2]);
    case kIn:
      return OperateIn(expression, values);
    default:
      throw Error({.cause = "* is not allowed here"});
  }
}

}  // namespace

Typed Binder::Bind(const Expression& expression) {
  const Analysis::Descent descent(analysis_, Analysis::Descent::Into::kExpression,
                                  expression.position);
  return Located(expression.position, [&] {
    if (auto value = FindReference(expression)) return std::move(*value);
    // A literal stays one even when it is a key: functions want it as a constant.
    const bool may_be_key = clause_.grouping && expression.kind > ExpressionKind::kTypedString;
    const auto key = may_be_key ? clause_.grouping->FindKey(expression) : std::nullopt;
    return key ? clause_.grouping->KeyValue(*key) : BindOperation(expression);
  });
}

Typed Binder::BindColumn(const NamedColumn& column, const Position& position) const {
  if (!clause_.grouping) return analysis_.Value(column.id);
  if (const auto key = clause_.grouping->FindKey(column.id))
    return clause_.grouping->KeyValue(*key);
  if (clause_.follows_distinct) {
    throw ErrorAt(position,
                  fmt::format("the column {} is not in SELECT DISTINCT", Quoted(column.name)),
                  "sort by what is selected");
  }
  throw ErrorAt(position, fmt::format("the column {} is not in GROUP BY", Quoted(column.name)),
                "add it there, or use it in an aggregate such as max()");
}

std::optional<Typed> Binder::FindReference(const Expression& reference, const Binder& user) {
  if (auto value = FindLocalReference(reference, user)) return value;
  if (!surroundings_.outer) return std::nullopt;
  if (reference.kind != ExpressionKind::kName) {
    // A nearer alias or struct of that name hides the outer table.
    const std::string qualifier = QualifierOf(reference);
    if (qualifier.empty() || clause_.scope->HasQualifier(qualifier)) return std::nullopt;
    const NamedColumn* column = clause_.scope->Find(reference.operands.front());
    if (column && analysis_.Value(column->id).type.IsNested()) return std::nullopt;
  }
  auto value = surroundings_.outer->FindReference(reference, user);
  // The parentheses keep it from passing for a column of this query's own plan.
  if (value) value->sql = '(' + value->sql + ')';
  return value;
}

std::optional<Typed> Binder::FindLocalReference(const Expression& reference, const Binder& user) {
  const bool is_name = reference.kind == ExpressionKind::kName;
  if (const NamedColumn* output = clause_.outputs ? clause_.outputs->Find(reference) : nullptr) {
    return analysis_.Value(output->id);
  }
  const NamedColumn* column =
      clause_.grouping ? clause_.scope->Find(reference) : clause_.scope->FindInRow(reference);
  const bool is_usable = column && (!clause_.grouping || clause_.grouping->FindKey(column->id));
  if (is_name && clause_.aliases && !is_usable) {
    if (const auto alias = clause_.aliases->find(reference.text); alias != clause_.aliases->end()) {
      Clause without_aliases = clause_;
      without_aliases.aliases = nullptr;
      without_aliases.outputs = nullptr;
      return With(without_aliases).Bind(*alias->second);
    }
  }
  if (column) {
    const bool may_be_contested = &user != this || clause_.scope->has_several_tables();
    if (is_name && may_be_contested && !user.HidesAlias(column->qualifier, *this))
      QualifyInViewText(analysis_, *clause_.scope, reference, *column);
    return BindColumn(*column, reference.position);
  }
  if (!is_name || reference.text != "grouping__id") return std::nullopt;
  if (auto id = clause_.grouping ? clause_.grouping->GroupingId() : std::nullopt) return id;
  if (clause_.follows_distinct) return std::nullopt;
  throw Error({.cause = "GROUPING__ID needs ROLLUP, CUBE or GROUPING SETS"});
}

bool Binder::HidesAlias(const std::string& alias, const Binder& owner) const {
  if (clause_.lambda_parameters && clause_.lambda_parameters->contains(alias)) return true;
  if (this == &owner) return false;
  return clause_.scope->HasQualifier(alias) || clause_.scope->HasName(alias) ||
         surroundings_.outer->HidesAlias(alias, owner);
}

Typed Binder::BindField(const Expression& field) {
  const Expression& container = field.operands.front();
  if (const std::string database = QualifierOf(container);
      !database.empty() && clause_.scope->HasQualifier(container.text) &&
      !clause_.scope->HasQualifier(database) && !FindReference(container.operands.front()) &&
      !FindReference(container)) {
    // In db.t.column, the table's name alone is its alias.
    Expression column = field;
    column.operands.front() = {ExpressionKind::kName, container.text, {}, container.position};
    return Bind(column);
  }
  if (container.kind != ExpressionKind::kName) return Field(Bind(container), field.text);
  const bool is_alias = clause_.scope->HasQualifier(container.text);
  const auto value = FindReference(container);
  if (value && (!is_alias || value->type.IsNested())) return Field(*value, field.text);
  for (const Binder* binder = this; binder; binder = binder->surroundings_.outer) {
    const Scope& scope = *binder->clause_.scope;
    if (scope.HasQualifier(container.text)) throw scope.NotFound(field);
  }
  throw clause_.scope->NotFound(field);
}

std::vector<Typed> Binder::BindOperands(const Expression& expression) {
  std::vector<Typed> values;
  values.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) values.push_back(Bind(operand));
  KeepDefaultPartitionName(analysis_, values);
  return values;
}

Typed Binder::BindOperation(const Expression& expression) {
  using enum ExpressionKind;
  if (expression.query) return BindSubquery(expression);
  if (expression.kind == kBinary && expression.text == "filter") {
    return BindFilteredCall(expression.operands[0], expression.operands[1]);
  }
  if (expression.kind == kName) throw clause_.scope->NotFound(expression);
  if (expression.kind == kField) return BindField(expression);
  if (expression.kind == kCall) return BindCall(expression);
  if (expression.kind == kCast) {
    const Typed value = Bind(expression.operands.front());
    return expression.text == "try" ? TryCast(value, expression.type)
                                    : CastInSession(analysis_.resolver(), value, expression.type);
  }
  if (expression.kind == kCase || expression.kind == kCaseOf) return BindCase(expression);
  const std::vector<Typed> operands = BindOperands(expression);
  Typed result = Operate(expression, operands);
  if (expression.kind != kSubscript) return result;
  return analysis_.collections().Simplified("[]", operands, std::move(result));
}

Typed Binder::BindCase(const Expression& expression) {
  std::vector<Typed> values = BindOperands(expression);
  std::size_t next = 0;
  std::optional<Typed> operand;
  if (expression.kind == ExpressionKind::kCaseOf) operand = std::move(values[next++]);
  std::vector<CaseBranch> branches;
  for (; next + 1 < values.size(); next += 2) {
    branches.push_back({std::move(values[next]), std::move(values[next + 1])});
  }
  return Case(operand, branches, next < values.size() ? std::optional(values[next]) : std::nullopt);
}

BoundCondition Binder::BindCondition(const Expression& expression) {
  BoundCondition condition;
  Typed test = BindTest(expression, condition.predicate, /*null_means_false=*/true);
  condition.sql = std::move(test.sql);
  condition.is_deterministic = test.deterministic;
  return condition;
}

BoundCondition Binder::BindFilter(const Expression& expression) {
  using enum ExpressionKind;
  if (expression.kind != kName && expression.kind != kField) return BindCondition(expression);
  const Typed test =
      Located(expression.position, [&] { return Cast(Bind(expression), {TypeKind::kBoolean}); });
  return {test.sql, OtherTest(test), test.deterministic};
}

Typed Binder::BindTest(const Expression& expression, Predicate& predicate, bool null_means_false) {
  const bool is_and = expression.kind == ExpressionKind::kAnd;
  const bool is_key = clause_.grouping && clause_.grouping->FindKey(expression);
  return Located(expression.position, [&] {
    if (!is_key && (is_and || expression.kind == ExpressionKind::kOr)) {
      std::vector<Typed> tests;
      std::vector<Predicate> parts;
      tests.reserve(expression.operands.size());
      for (const Expression& operand : expression.operands) {
        tests.push_back(BindTest(operand, parts.emplace_back(), null_means_false));
      }
      predicate = is_and ? Predicate::All(std::move(parts)) : Predicate::Any(std::move(parts));
      return is_and ? And(tests) : Or(tests);
    }
    if (!is_key && IsOperatorTest(expression)) {
      const std::vector<Typed> operands = BindOperands(expression);
      Typed test = Condition(Operate(expression, operands));
      predicate = OperatorTest(expression, operands, test);
      if (!clause_.join_operands) return test;
      const auto columns = clause_.join_operands->AsColumns(expression, operands);
      return columns ? Condition(Operate(expression, *columns)) : test;
    }
    if (!is_key && expression.kind == ExpressionKind::kUnary && expression.text == "not") {
      Predicate opposite;
      Typed test = UnaryOperator("not", BindTest(expression.operands[0], opposite, false));
      if (test.deterministic) predicate = opposite.Negated();
      return test;
    }
    Predicate implied;
    Typed test = Condition(!is_key && expression.query
                               ? BindSubquery(expression, null_means_false ? &implied : nullptr)
                               : Bind(expression));
    predicate = test.deterministic ? OtherTest(test) : std::move(implied);
    return test;
  });
}

Predicate EqualityTest(const Typed& equality, const Typed& left, const Typed& right) {
  if (!equality.deterministic) return {};
  Predicate test = Predicate::Test(equality.sql);
  const auto left_column = AsColumn(left.sql);
  const auto right_column = AsColumn(right.sql);
  // 0.0 equals -0.0, but a test can tell them apart.
  const bool exact = left.type == right.type && !left.type.IsFloating() && !left.type.IsNested();
  if (left_column && right_column && exact) test.equated = {*left_column, *right_column};
  test.join = JoinComparisonOf("=", left, right);
  return test;
}

std::optional<std::size_t> AsItemNumber(const Expression& key) {
  return key.kind == ExpressionKind::kNumber ? ParseInteger(key.text) : std::nullopt;
}

std::vector<SortColumn> BindOrder(Analysis& analysis, Binder& binder, const Query& query,
                                  const std::vector<NamedColumn>& outputs,
                                  Definitions& definitions) {
  // There is one reducer, so DISTRIBUTE BY has only to make sense.
  for (const Expression& key : query.distribute_by) binder.Bind(key);

  std::vector<SortColumn> order;
  for (const auto& [key, descending, nulls_first] : query.order_by) {
    const auto number = AsItemNumber(key);
    if (number && (*number < 1 || *number > outputs.size())) {
      throw ErrorAt(key.position, fmt::format("there is no column {} to sort by", *number),
                    "the query has " + Counted(std::ssize(outputs), "column"));
    }
    const ColumnId column =
        number ? outputs[*number - 1].id : analysis.ColumnFor(binder.Bind(key), definitions);
    order.push_back({column, descending, nulls_first});
  }
  return order;
}

}  // namespace forage::hiveql
