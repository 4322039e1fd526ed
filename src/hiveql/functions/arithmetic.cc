#include "hiveql/functions/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/literals.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

bool CountsAsNumber(const HiveType& type) {
  return type.IsNumeric() || type.IsText() || type.kind == TypeKind::kVoid;
}

std::optional<std::int64_t> KnownInteger(const Typed& value) {
  if (!value.type.IsInteger() || !value.constant) return std::nullopt;
  return ParseInteger(value.constant->text);
}

// An integer constant has only the digits that it shows, so x / 7 gets a short scale.
HiveType OperandDigits(const Typed& operand) {
  if (!KnownInteger(operand)) return DecimalTypeFor(operand.type);
  const std::string& text = operand.constant->text;
  return HiveType::Decimal(static_cast<int>(text.size()) - (text.starts_with('-') ? 1 : 0), 0);
}

HiveType DecimalResultType(std::string_view symbol, const HiveType& a, const HiveType& b) {
  constexpr int kScaleKeptMin = 6;
  const int whole_a = a.precision - a.scale;
  const int whole_b = b.precision - b.scale;
  int scale = std::max(a.scale, b.scale);
  int whole = std::max(whole_a, whole_b) + (symbol == "pmod" ? 0 : 1);
  if (symbol == "*") {
    scale = a.scale + b.scale;
    whole = whole_a + whole_b + 1;
  } else if (symbol == "/") {
    scale = std::max(kScaleKeptMin, a.scale + b.precision + 1);
    whole = whole_a + b.scale;
  } else if (symbol == "%") {
    whole = std::min(whole_a, whole_b);
  }
  if (whole + scale <= kDecimalPrecisionMax) return HiveType::Decimal(whole + scale, scale);
  if (symbol == "pmod") return HiveType::Decimal(kDecimalPrecisionMax, scale);
  return HiveType::Decimal(kDecimalPrecisionMax,
                           std::max(kDecimalPrecisionMax - whole, std::min(scale, kScaleKeptMin)));
}

// Hive folds constants as it reads them, and a decimal's type can depend on the outcome.
std::optional<Constant> FoldedInteger(std::string_view symbol, const Typed& left,
                                      const Typed& right) {
  const auto a = KnownInteger(left);
  const auto b = KnownInteger(right);
  if (!a || !b || left.type.kind < TypeKind::kInt) return std::nullopt;
  std::int64_t result = 0;
  const bool is_exact = (symbol == "+" && !__builtin_add_overflow(*a, *b, &result)) ||
                        (symbol == "-" && !__builtin_sub_overflow(*a, *b, &result)) ||
                        (symbol == "*" && !__builtin_mul_overflow(*a, *b, &result));
  if (!is_exact || (left.type.kind == TypeKind::kInt && !std::in_range<std::int32_t>(result))) {
    return std::nullopt;
  }
  return Constant{std::to_string(result)};
}

std::optional<Typed> NumberArithmetic(std::string_view symbol, const Typed& left,
                                      const Typed& right) {
  HiveType type = *CommonType(left.type, right.type);
  if (symbol == "div") type = {TypeKind::kBigInt};
  if (symbol == "&" || symbol == "|" || symbol == "^") {
    if (!type.IsInteger()) return std::nullopt;
  } else if (type.kind == TypeKind::kDecimal) {
    return CallNative(symbol, {left, right},
                      DecimalResultType(symbol, OperandDigits(left), OperandDigits(right)));
  } else if (symbol == "/") {
    type = {TypeKind::kDouble};
  }
  const std::vector<Typed> operands = {Cast(left, type), Cast(right, type)};
  if (type.IsFloating() && (symbol == "+" || symbol == "-" || symbol == "*")) {
    return Composed('(' + SqlListOf(operands, fmt::format(" {} ", symbol)) + ')', type, operands);
  }
  Typed result = CallNative(symbol, operands, type);
  result.constant = FoldedInteger(symbol, operands[0], operands[1]);
  return result;
}

std::optional<Typed> TimeArithmetic(std::string_view symbol, const Typed& left,
                                    const Typed& right) {
  using enum TypeKind;
  const auto is_time = [](const Typed& value) {
    return value.type.kind == kDate || value.type.kind == kTimestamp;
  };
  if (symbol != "+" && symbol != "-") return std::nullopt;
  const TypeKind right_kind = right.type.kind;
  if (is_time(left) && is_time(right)) {
    if (symbol == "+") return std::nullopt;
    return CallNative("-", {Cast(left, {kTimestamp}), Cast(right, {kTimestamp})},
                      {kIntervalDayTime});
  }
  if (symbol == "+" && is_time(right)) return TimeArithmetic(symbol, right, left);
  if (right_kind != kIntervalYearMonth && right_kind != kIntervalDayTime) return std::nullopt;
  if (left.type.kind == right_kind) return CallNative(symbol, {left, right}, left.type);
  if (!is_time(left)) return std::nullopt;
  const Typed time = Cast(left, {kTimestamp});
  if (right_kind == kIntervalDayTime) return CallNative(symbol, {time, right}, time.type);
  return Cast(CallNative("plus_months", {time, symbol == "+" ? right : Negated(right)}, time.type),
              left.type);
}

}  // namespace

Typed AsNumber(const Typed& value) {
  if (!CountsAsNumber(value.type)) {
    throw Error({.cause = fmt::format("a number is needed here, not {}", value.type.ToString())});
  }
  return value.type.IsNumeric() ? value : Cast(value, {TypeKind::kDouble});
}

Typed Arithmetic(std::string_view symbol, const Typed& left, const Typed& right) {
  const bool on_bits = symbol == "&" || symbol == "|" || symbol == "^";
  const auto operand = [&](const Typed& value) {
    return on_bits && value.type.kind == TypeKind::kVoid ? Cast(value, {TypeKind::kTinyInt})
                                                         : AsNumber(value);
  };
  auto result = CountsAsNumber(left.type) && CountsAsNumber(right.type)
                    ? NumberArithmetic(symbol, operand(left), operand(right))
                    : TimeArithmetic(symbol, left, right);
  if (result) return *std::move(result);
  throw Error({.cause = fmt::format("{} does not apply to {} and {}", symbol, left.type.ToString(),
                                    right.type.ToString()),
               .fix = left.type.kind == TypeKind::kDate ? "use date_add() or an INTERVAL" : ""});
}

Typed Negated(const Typed& operand) {
  const TypeKind kind = operand.type.kind;
  const bool is_interval =
      kind == TypeKind::kIntervalYearMonth || kind == TypeKind::kIntervalDayTime;
  const Typed value = is_interval ? operand : AsNumber(operand);
  Typed result = CallNative("negate", {value}, value.type);
  if (value.constant && !value.constant->is_null && !value.constant->text.starts_with('-')) {
    result.constant = Constant{value.constant->text == "0" ? "0" : '-' + value.constant->text};
    result.sql = LiteralSqlAs(result, result.type).value_or(result.sql);
  }
  return result;
}

}  // namespace forage::hiveql
