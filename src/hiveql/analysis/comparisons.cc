#include "hiveql/analysis/comparisons.h"

#include <algorithm>
#include <array>
#include <utility>

#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/membership.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

struct ComparisonSymbol {
  std::string_view symbol;
  std::string_view mirrored;
  Comparison::Kind kind;
  bool is_negated;
};

constexpr auto kComparisonSymbols = std::to_array<ComparisonSymbol>({
    {"=", "=", Comparison::Kind::kIn, false},
    {"==", "=", Comparison::Kind::kIn, false},
    {"<>", "<>", Comparison::Kind::kIn, true},
    {"!=", "<>", Comparison::Kind::kIn, true},
    {"<", ">", Comparison::Kind::kLess, false},
    {"<=", ">=", Comparison::Kind::kLessOrEqual, false},
    {">", "<", Comparison::Kind::kLessOrEqual, true},
    {">=", "<=", Comparison::Kind::kLess, true},
});

const ComparisonSymbol* FindSymbol(std::string_view symbol) {
  const auto* found = std::ranges::find(kComparisonSymbols, symbol, &ComparisonSymbol::symbol);
  return found == kComparisonSymbols.end() ? nullptr : found;
}

bool NamesNoColumn(const Typed& value) { return MentionedColumns(value.sql).empty(); }

bool IsDateOrTime(const HiveType& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp;
}

std::optional<Comparison> ComparisonOf(std::string_view symbol, const Typed& left,
                                       const Typed& right) {
  const std::vector<Typed> sides = ComparedSides(left, right);
  if (sides.empty() || NamesNoColumn(sides[0]) == NamesNoColumn(sides[1])) return std::nullopt;
  const std::size_t constant = NamesNoColumn(sides[0]) ? 0 : 1;
  const ComparisonSymbol* form = FindSymbol(symbol);
  if (constant == 0) form = FindSymbol(form->mirrored);
  return Comparison{
      form->kind, form->is_negated, sides[0].type, sides[1 - constant].sql, {sides[constant].sql}};
}

std::optional<Comparison> MembershipOf(const std::vector<Typed>& operands) {
  const Typed& sought = operands.front();
  if (sought.type.IsNested()) return std::nullopt;
  std::vector<Typed> values = InValues(sought, std::span(operands).subspan(1));
  Comparison comparison{.type = values.back().type, .operand = values.back().sql};
  values.pop_back();
  // IN compares these with text as text. Only the value that a text spells can print as that text.
  if (comparison.type.IsText() && (IsDateOrTime(sought.type) || sought.type.IsInteger())) {
    comparison = {.type = sought.type, .operand = sought.sql, .is_exact = false};
  }
  comparison.values.reserve(values.size());
  for (Typed& value : values) {
    if (!NamesNoColumn(value)) return std::nullopt;
    comparison.values.push_back(comparison.is_exact ? std::move(value.sql)
                                                    : Cast(value, comparison.type).sql);
  }
  return comparison;
}

std::optional<Comparison> PrefixOf(const Typed& text, const Typed& pattern) {
  if (text.type.kind != TypeKind::kString || !pattern.type.IsText() || !pattern.constant ||
      pattern.constant->is_null) {
    return std::nullopt;
  }
  const std::string& written = pattern.constant->text;
  const std::string prefix = written.substr(0, written.find_first_of("%_\\"));
  return Comparison{.kind = Comparison::Kind::kStartsWith,
                    .type = text.type,
                    .operand = text.sql,
                    .values = {StringLiteral(prefix).sql},
                    .is_exact = written == prefix + '%'};
}

Predicate SymbolTest(std::string_view symbol, const Typed& left, const Typed& right,
                     const Typed& test) {
  Predicate predicate = symbol == "=" ? EqualityTest(test, left, right) : Predicate::Test(test.sql);
  predicate.comparison =
      symbol == "like" ? PrefixOf(left, right) : ComparisonOf(symbol, left, right);
  if (symbol != "=") predicate.join = JoinComparisonOf(symbol, left, right);
  return predicate;
}

// Whether the conversion keeps the order of all values, and makes none of them NULL.
bool KeepsOrder(const HiveType& from, const HiveType& to) {
  if (from.IsNested()) return false;
  if (from == to || (from.kind == TypeKind::kDate && to.kind == TypeKind::kTimestamp)) return true;
  if (!from.IsNumeric() || !to.IsNumeric()) return false;
  if (from.IsFloating() || to.IsInteger())
    return from.kind < to.kind && to.kind <= TypeKind::kDouble;
  const HiveType digits = DecimalTypeFor(from);
  return to.IsFloating() ||
         (digits.scale <= to.scale && digits.precision - digits.scale <= to.precision - to.scale);
}

// Knows the operand by translating each that it could be, so it cannot mistake one for another.
std::optional<Comparison::Part> PartOf(const Typed& column, const Comparison& comparison) {
  using enum Comparison::Part;
  if (comparison.kind == Comparison::Kind::kIsNull) {
    return comparison.operand == column.sql ? std::optional(kWhole) : std::nullopt;
  }
  std::vector<std::pair<Typed, Comparison::Part>> forms = {{column, kWhole}};
  if (column.type.kind == TypeKind::kInt)
    forms.emplace_back(Cast(column, {TypeKind::kBigInt}), kWhole);
  if (IsDateOrTime(column.type)) {
    forms.emplace_back(Cast(column, {TypeKind::kDate}), kDate);
    forms.emplace_back(CallScalar("to_date", {column}), kDate);
    if (comparison.type.IsInteger()) forms.emplace_back(CallScalar("year", {column}), kYear);
  }
  for (const auto& [form, part] : forms) {
    if (KeepsOrder(form.type, comparison.type) &&
        Cast(form, comparison.type).sql == comparison.operand) {
      return part;
    }
  }
  return std::nullopt;
}

}  // namespace

bool IsOperatorTest(const Expression& expression) {
  using enum ExpressionKind;
  if (expression.kind == kBinary) return FindSymbol(expression.text) || expression.text == "like";
  return expression.kind == kIsNull || expression.kind == kBetween || expression.kind == kIn;
}

Predicate OperatorTest(const Expression& expression, const std::vector<Typed>& operands,
                       const Typed& test) {
  if (!test.deterministic) return {};
  if (expression.kind == ExpressionKind::kBinary) {
    return SymbolTest(expression.text, operands[0], operands[1], test);
  }
  if (expression.kind == ExpressionKind::kBetween) {
    const auto side = [&](std::string_view symbol, const Typed& limit) {
      return SymbolTest(symbol, operands[0], limit, BinaryOperator(symbol, operands[0], limit));
    };
    return Predicate::All({side(">=", operands[1]), side("<=", operands[2])});
  }
  Predicate predicate = Predicate::Test(test.sql);
  predicate.comparison =
      expression.kind == ExpressionKind::kIn
          ? MembershipOf(operands)
          : Comparison{Comparison::Kind::kIsNull, false, operands[0].type, operands[0].sql};
  return predicate;
}

Predicate OtherTest(const Typed& test) {
  if (!test.deterministic) return {};
  Predicate predicate = Predicate::Test(test.sql);
  if (AsColumn(test.sql)) {
    predicate.comparison = {.type = test.type, .operand = test.sql, .values = {"TRUE"}};
  }
  return predicate;
}

std::optional<JoinComparison> JoinComparisonOf(std::string_view symbol, const Typed& left,
                                               const Typed& right) {
  const ComparisonSymbol* form = FindSymbol(symbol);
  if (form == nullptr || form->mirrored == "<>" || !left.deterministic || !right.deterministic ||
      NamesNoColumn(left) || NamesNoColumn(right)) {
    return std::nullopt;
  }
  const std::vector<Typed> sides = ComparedSides(left, right);
  if (sides.empty() || sides[0].type.IsNested() || NamesNoColumn(sides[0]) ||
      NamesNoColumn(sides[1])) {
    return std::nullopt;
  }
  const std::string_view plain_symbol = FindSymbol(form->mirrored)->mirrored;
  return JoinComparison{sides[0].sql, std::string(plain_symbol), sides[1].sql, sides[0].type};
}

JoinComparison Mirrored(const JoinComparison& comparison) {
  return {comparison.right, std::string(FindSymbol(comparison.symbol)->mirrored), comparison.left,
          comparison.type};
}

Predicate OverScanColumns(const Predicate& predicate, std::span<const ColumnId> columns,
                          const Schema& types) {
  return predicate.WithTests([&](const Predicate& test) {
    std::set<std::size_t> positions;
    Predicate result = test.WithColumns([&](ColumnId column) -> std::optional<std::string> {
      const auto found = std::ranges::find(columns, column);
      if (found == columns.end()) return std::nullopt;
      return PositionalName(*positions.insert(found - columns.begin()).first);
    });
    if (result.KnowsNothing()) return result;
    result.columns.assign(positions.begin(), positions.end());
    const std::size_t first = positions.empty() ? 0 : *positions.begin();
    const auto part = result.comparison && positions.size() == 1
                          ? PartOf({PositionalName(first), types[first].type}, *result.comparison)
                          : std::nullopt;
    if (part) {
      result.comparison->column = first;
      result.comparison->part = *part;
    } else {
      result.comparison.reset();
    }
    return result;
  });
}

}  // namespace forage::hiveql
