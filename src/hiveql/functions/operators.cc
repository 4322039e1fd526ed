#include "hiveql/functions/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/arithmetic.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/literals.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

constexpr auto kComparisonSql = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"=", "="},
    {"==", "="},
    {"!=", "<>"},
    {"<>", "<>"},
    {"<", "<"},
    {"<=", "<="},
    {">", ">"},
    {">=", ">="},
    {"<=>", "IS NOT DISTINCT FROM"},
});

// Hive folds constants as it reads them, so if(1 = 1, 'a', 'b') may name a field.
std::optional<Constant> FoldedComparison(std::string_view sql_symbol, const Typed& left,
                                         const Typed& right) {
  if (!left.constant || !right.constant || left.constant->is_null || right.constant->is_null ||
      !(left.type.IsInteger() || left.type.kind == TypeKind::kString)) {
    return std::nullopt;
  }
  const std::string& a = left.constant->text;
  const std::string& b = right.constant->text;
  const auto order = left.type.IsInteger() ? ParseInteger(a) <=> ParseInteger(b) : a <=> b;
  const char mark = order < 0 ? '<' : order > 0 ? '>' : '=';
  const std::string_view accepted = sql_symbol.starts_with("IS") ? "=" : sql_symbol;
  return BooleanLiteral(accepted.find(mark) != std::string_view::npos).constant;
}

Typed Compared(std::string_view sql_symbol, const Typed& left, const Typed& right) {
  const auto compare = [&](const std::vector<Typed>& pair) {
    return Composed(fmt::format("({} {} {})", pair[0].sql, sql_symbol, UntypedSql(pair[1].sql)),
                    {TypeKind::kBoolean}, pair);
  };
  const std::vector<Typed> sides = ComparedSides(left, right);
  if (sides.empty()) {
    const char* kernel = sql_symbol.starts_with("IS") ? "order_with_nulls" : "order";
    return compare(
        {CallNative(kernel, {FittedTo(right, left), FittedTo(left, right)}, {TypeKind::kInt}),
         NumberLiteral("0")});
  }
  if (auto narrow = NarrowComparison(sql_symbol, sides[0], sides[1])) {
    return Composed(std::move(*narrow), {TypeKind::kBoolean}, sides);
  }
  Typed result = compare(sides);
  result.constant = FoldedComparison(sql_symbol, sides[0], sides[1]);
  return result;
}

Typed Liked(const Typed& text, const Typed& pattern) {
  const HiveType string{TypeKind::kString};
  const std::vector<Typed> sides = {Cast(text, string), Cast(pattern, string)};
  // DuckDB is fast on a constant pattern with no wildcard but %, and exponential on the others.
  if (!pattern.constant || pattern.constant->text.find_first_of("\\_") != std::string::npos) {
    return CallNative("like", sides, {TypeKind::kBoolean});
  }
  return Composed('(' + SqlListOf(sides, " LIKE ") + ')', {TypeKind::kBoolean}, sides);
}

Typed Connected(std::vector<Typed> operands, std::string_view connective) {
  for (Typed& operand : operands) operand = Condition(operand);
  return Composed('(' + SqlListOf(operands, connective) + ')', {TypeKind::kBoolean}, operands);
}

// `results` has one more than `conditions`: the last is for ELSE.
Typed SearchedCase(const std::vector<Typed>& conditions, const std::vector<Typed>& results) {
  Typed chosen = Composed("(CASE", results[0].type, results);
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    chosen.sql +=
        fmt::format(" WHEN {} THEN {}", Condition(conditions[i]).sql, UntypedSql(results[i].sql));
    chosen.deterministic &= conditions[i].deterministic;
  }
  chosen.sql += fmt::format(" ELSE {} END)", results.back().sql);
  const auto deciding = std::ranges::find_if(conditions, [](const Typed& condition) {
    return !condition.constant || condition.constant->text == "true";
  });
  if (chosen.type.kind == TypeKind::kString &&
      (deciding == conditions.end() || deciding->constant)) {
    chosen.constant = results[deciding - conditions.begin()].constant;
  }
  return chosen;
}

}  // namespace

Typed WithValueNamed(std::string_view name, const Typed& value, const Typed& body) {
  return Composed(fmt::format("list_extract(list_transform([{}], lambda {}: {}), 1)", value.sql,
                              name, body.sql),
                  body.type, {value, body});
}

bool MayBeRepeated(const Typed& value, std::size_t uses) {
  constexpr std::size_t kRepeatedBytesMax = 8192;
  constexpr std::size_t kNameBytesMax = 32;
  return value.deterministic &&
         (value.sql.size() <= kNameBytesMax || value.sql.size() * uses <= kRepeatedBytesMax);
}

Typed WithValueBound(const Typed& value, std::size_t uses,
                     const std::function<Typed(const Typed&)>& body) {
  if (MayBeRepeated(value, uses)) return body(value);
  return WithValueNamed("bound", value, body({.sql = "bound", .type = value.type}));
}

Typed FittedTo(const Typed& other, const Typed& value) {
  if (!value.constant || value.constant->is_null || other.constant) return value;
  const std::string& text = value.constant->text;
  if (other.type.IsInteger() && value.type.IsText() && ParseInteger(text)) {
    return NumberLiteral(text);
  }
  const bool fits_float =
      other.type.kind == TypeKind::kFloat && (value.type.IsNumeric() || value.type.IsText());
  const bool fits_char = other.type.kind == TypeKind::kChar && value.type.IsText() &&
                         std::cmp_less_equal(CountCharacters(Trim(text)), other.type.length);
  return fits_float || fits_char ? Cast(value, other.type) : value;
}

std::vector<Typed> ComparedSides(const Typed& left, const Typed& right) {
  std::vector<Typed> sides = {FittedTo(right, left), FittedTo(left, right)};
  const auto type = CommonTypeForComparison(sides[0].type, sides[1].type);
  if (!type) {
    throw Error({.cause = fmt::format("{} and {} cannot be compared", left.type.ToString(),
                                      right.type.ToString()),
                 .fix = "cast one to the other's type"});
  }
  if (type->kind == TypeKind::kDecimal &&
      type->scale < std::max(left.type.scale, right.type.scale)) {
    return {};
  }
  for (Typed& side : sides) side = Cast(side, *type);
  return sides;
}

Typed UnaryOperator(std::string_view symbol, const Typed& operand) {
  if (symbol == "-") return Negated(operand);
  if (symbol == "+") return operand.type.IsText() ? AsNumber(operand) : operand;
  if (symbol == "~") return Arithmetic("^", operand, NumberLiteral("-1Y"));
  return Composed(fmt::format("(NOT {})", Condition(operand).sql), {TypeKind::kBoolean}, {operand});
}

Typed BinaryOperator(std::string_view symbol, const Typed& left, const Typed& right) {
  for (const auto& [hive_symbol, sql_symbol] : kComparisonSql) {
    if (symbol == hive_symbol) return Compared(sql_symbol, left, right);
  }
  if (symbol == "and") return And({left, right});
  if (symbol == "or") return Or({left, right});
  if (symbol == "like") return Liked(left, right);
  if (symbol == "ilike") return Liked(CallScalar("lower", {left}), CallScalar("lower", {right}));
  if (symbol == "rlike" || symbol == "regexp") return CallScalar(symbol, {left, right});
  if (symbol == "||") return CallScalar("concat", {left, right});
  return Arithmetic(symbol, left, right);
}

Typed And(const std::vector<Typed>& operands) { return Connected(operands, " AND "); }
Typed Or(const std::vector<Typed>& operands) { return Connected(operands, " OR "); }

Typed IsNull(const Typed& value) {
  return Composed(fmt::format("({} IS NULL)", KeySql(value)), {TypeKind::kBoolean}, {value});
}

Typed Between(const Typed& value, const Typed& low, const Typed& high) {
  return WithValueBound(value, 2, [&](const Typed& bound) {
    return And({Compared(">=", bound, low), Compared("<=", bound, high)});
  });
}

Typed Case(const std::optional<Typed>& operand, const std::vector<CaseBranch>& branches,
           const std::optional<Typed>& otherwise) {
  std::vector<Typed> conditions;
  std::vector<Typed> results;
  for (const CaseBranch& branch : branches) {
    conditions.push_back(branch.when);
    results.push_back(branch.then);
  }
  results.push_back(otherwise.value_or(NullLiteral()));
  results = InCommonType(std::move(results), "the branches");
  if (!operand) return SearchedCase(conditions, results);

  conditions.push_back(*operand);
  conditions = InCommonType(std::move(conditions), "the values after CASE and WHEN");
  const Typed value = std::move(conditions.back());
  conditions.pop_back();
  return WithValueBound(value, conditions.size(), [&](const Typed& bound) {
    for (Typed& condition : conditions) condition = Compared("=", bound, condition);
    return SearchedCase(conditions, results);
  });
}

Typed NullIf(const Typed& value, const Typed& unwanted) {
  return WithValueBound(value, 2, [&](const Typed& bound) {
    return SearchedCase({Compared("=", bound, unwanted)}, {NullLiteral(value.type), bound});
  });
}

Typed Subscript(const Typed& container, const Typed& index) {
  const HiveType& type = container.type;
  if (type.kind == TypeKind::kMap) {
    const auto key_type = CommonType(type.children[0], index.type);
    if (!key_type) {
      throw Error({.cause = fmt::format("the map's keys are {}, not {}",
                                        type.children[0].ToString(), index.type.ToString())});
    }
    return CallNative(
        "map_value",
        {Cast(container, HiveType::Map(*key_type, type.children[1])), Cast(index, *key_type)},
        type.children[1]);
  }
  if (type.kind != TypeKind::kArray) {
    throw Error({.cause = fmt::format("[] needs an array or a map, not {}", type.ToString())});
  }
  if (!index.type.IsInteger() && index.type.kind != TypeKind::kVoid) {
    throw Error({.cause = "an array's index must be an integer, not " + index.type.ToString()});
  }
  return CallNative("element", {container, Cast(index, {TypeKind::kBigInt})}, type.children[0]);
}

Typed Field(const Typed& container, std::string_view name) {
  const bool in_array = container.type.kind == TypeKind::kArray;
  const HiveType& type = in_array ? container.type.children[0] : container.type;
  if (type.kind != TypeKind::kStruct) {
    throw Error({.cause = fmt::format("{} has no fields, so no {}", container.type.ToString(),
                                      Quoted(name))});
  }
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    if (!EqualsIgnoreCase(type.field_names[i], name)) continue;
    if (in_array) {
      return CallNative("pluck", {container, NumberLiteral(std::to_string(i))},
                        HiveType::Array(type.children[i]));
    }
    return Composed(fmt::format("struct_extract({}, '{}')", container.sql, DuckDbFieldName(i)),
                    type.children[i], {container});
  }
  throw Error({.cause = "the struct has no field " + Quoted(name),
               .fix = NearNameHint(name, type.field_names, "use " + Join(type.field_names, ", "))});
}

}  // namespace forage::hiveql
