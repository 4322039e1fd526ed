#include "hiveql/functions/conversions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/literals.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

bool IsDateOrTimestamp(const HiveType& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp;
}

bool HasExactDigits(const HiveType& type) {
  return type.IsInteger() || type.kind == TypeKind::kDecimal;
}

bool CanCast(const HiveType& from, const HiveType& to) {
  using enum TypeKind;
  if (from.kind == kVoid) return true;
  if (from.IsNested() || to.IsNested()) {
    return from.kind == to.kind && std::ranges::equal(from.children, to.children, CanCast);
  }
  if (from.kind == to.kind || to.IsText()) return true;
  if (from.IsText()) return to.kind != kVoid;
  const auto counts = [](const HiveType& type) {
    return type.IsNumeric() || type.kind == kBoolean || type.kind == kTimestamp;
  };
  return (counts(to) && (counts(from) || from.kind == kDate)) ||
         (from.kind == kTimestamp && to.kind == kDate);
}

bool CastKeepsEveryValue(const HiveType& from, const HiveType& to) {
  if (from.IsText()) {
    return to.kind == TypeKind::kString || (from.kind == to.kind && from.length <= to.length);
  }
  if (!from.IsNested()) return from == to;
  return std::ranges::equal(from.children, to.children, CastKeepsEveryValue);
}

// DuckDB's own cast is better where it means the same, because its optimizer sees through it.
bool DuckDbCastsAlike(const HiveType& from, const HiveType& to) {
  using enum TypeKind;
  if (from.kind == kVoid) return true;
  if (HasExactDigits(from) && to.kind == kDecimal) {
    const HiveType digits = DecimalTypeFor(from);
    return digits.scale <= to.scale && digits.precision - digits.scale <= to.precision - to.scale;
  }
  if (from.kind == kBoolean) return to.IsInteger() || to.IsFloating();
  if (from.IsInteger() && to.kind == kString) return true;
  return from.IsNumeric() && from.kind < to.kind && to.kind <= kDouble;
}

HiveType WiderNumericType(const HiveType& left, const HiveType& right) {
  if (left.IsFloating() || right.IsFloating()) {
    const bool has_double = left.kind == TypeKind::kDouble || right.kind == TypeKind::kDouble;
    return {has_double ? TypeKind::kDouble : TypeKind::kFloat};
  }
  if (left.IsInteger() && right.IsInteger()) return {std::max(left.kind, right.kind)};
  const HiveType a = DecimalTypeFor(left);
  const HiveType b = DecimalTypeFor(right);
  const int whole_digits = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min(std::max(a.scale, b.scale), kDecimalPrecisionMax - whole_digits);
  return HiveType::Decimal(whole_digits + scale, scale);
}

using CommonTypeRule = std::optional<HiveType> (*)(const HiveType&, const HiveType&);

// What the three rules share: types of one family. Members of nested types meet by `rule`.
std::optional<HiveType> CommonTypeInFamily(const HiveType& left, const HiveType& right,
                                           CommonTypeRule rule) {
  if (left == right || right.kind == TypeKind::kVoid) return left;
  if (left.kind == TypeKind::kVoid) return right;
  if (left.IsNumeric() && right.IsNumeric()) return WiderNumericType(left, right);
  if (IsDateOrTimestamp(left) && IsDateOrTimestamp(right)) return HiveType{TypeKind::kTimestamp};
  if (left.IsText() && right.IsText()) {
    if (left.kind != right.kind) return HiveType{TypeKind::kString};
    return left.length > right.length ? left : right;
  }
  if (left.kind != right.kind || left.children.size() != right.children.size()) return std::nullopt;
  HiveType common = left;
  for (std::size_t i = 0; i < left.children.size(); ++i) {
    const auto member = rule(left.children[i], right.children[i]);
    if (!member) return std::nullopt;
    common.children[i] = *member;
  }
  return common;
}

}  // namespace

HiveType DecimalTypeFor(const HiveType& type) {
  if (!type.IsInteger()) return type;
  constexpr std::array kDigits = {3, 5, 10, 19};
  return HiveType::Decimal(
      kDigits.at(static_cast<int>(type.kind) - static_cast<int>(TypeKind::kTinyInt)), 0);
}

Typed Cast(const Typed& value, const HiveType& type) {
  if (value.type.kind == type.kind && type.IsNested() && IsEmptyLiteral(value)) {
    return {"[]::" + DuckDbTypeName(type), type};
  }
  if (!CanCast(value.type, type)) {
    throw Error(
        {.cause = fmt::format("{} cannot be cast to {}", value.type.ToString(), type.ToString())});
  }
  if (value.constant && value.constant->is_null) return NullLiteral(type);
  Typed result = value;
  result.type = type;
  if (CastKeepsEveryValue(value.type, type)) return result;
  if (auto literal = LiteralSqlAs(value, type)) {
    result.sql = *std::move(literal);
  } else if (const auto narrow = type.kind == TypeKind::kDate ? AsNarrow(value) : std::nullopt) {
    result.sql = fmt::format("CAST({} AS DATE)", *narrow);
  } else if (DuckDbCastsAlike(value.type, type)) {
    result.sql = fmt::format("CAST({} AS {})", value.sql, DuckDbTypeName(type));
  } else {
    return CallNative("cast", {value}, type);
  }
  if (!value.type.IsInteger() || !(type.IsInteger() || type.IsText())) result.constant.reset();
  return result;
}

Typed TryCast(const Typed& value, const HiveType& type) {
  Typed plain = Cast(value, type);
  if (plain.sql == value.sql || value.type.kind == TypeKind::kVoid) return plain;
  return CallNative("try_cast", {value}, type);
}

Typed Condition(const Typed& value) {
  if (value.type.kind != TypeKind::kBoolean && value.type.kind != TypeKind::kVoid) {
    throw Error({.cause = fmt::format("a condition must be boolean, not {}", value.type.ToString()),
                 .fix = "compare the value with something"});
  }
  return Cast(value, {TypeKind::kBoolean});
}

std::optional<HiveType> CommonTypeForComparison(const HiveType& left, const HiveType& right) {
  if (auto common = CommonTypeInFamily(left, right, CommonTypeForComparison)) return common;
  if (left.IsText() && IsDateOrTimestamp(right)) return right;
  if (right.IsText() && IsDateOrTimestamp(left)) return left;
  const auto is_date = [](const HiveType& type) { return type.kind == TypeKind::kDate; };
  if ((is_date(left) && right.IsNumeric()) || (is_date(right) && left.IsNumeric())) {
    return HiveType{TypeKind::kString};
  }
  HiveType as_double{TypeKind::kDouble};
  if (CanCast(left, as_double) && CanCast(right, as_double)) return as_double;
  return std::nullopt;
}

std::optional<HiveType> CommonTypeForUnion(const HiveType& left, const HiveType& right) {
  return CommonTypeInFamily(left, right, CommonTypeForUnion);
}

std::optional<HiveType> CommonType(const HiveType& left, const HiveType& right) {
  if (auto common = CommonTypeInFamily(left, right, CommonType)) return common;
  const HiveType& other = left.IsText() ? right : left;
  if ((left.IsText() || right.IsText()) && (other.IsNumeric() || IsDateOrTimestamp(other))) {
    return HiveType{TypeKind::kString};
  }
  return std::nullopt;
}

HiveType CommonTypeOf(std::span<const Typed> values, std::string_view role) {
  const auto is_empty = [](const Typed& value) {
    return value.type.IsNested() && IsEmptyLiteral(value);
  };
  // An empty literal takes its type from the others, if they have one.
  const auto typed = std::ranges::find_if(
      values, [&](const Typed& value) { return value.type.IsNested() && !is_empty(value); });
  HiveType type = typed == values.end() ? HiveType() : typed->type;
  for (const Typed& value : values) {
    if (value.type.kind == type.kind && is_empty(value)) continue;
    const auto common = CommonType(type, value.type);
    if (!common) {
      throw Error({.cause = fmt::format("{} have no common type: {} and {}", role, type.ToString(),
                                        value.type.ToString()),
                   .fix = "cast one to the other's type"});
    }
    type = *common;
  }
  return type;
}

std::vector<Typed> InCommonType(std::vector<Typed> values, std::string_view role) {
  const HiveType type = CommonTypeOf(values, role);
  for (Typed& value : values) value = Cast(value, type);
  return values;
}

}  // namespace forage::hiveql
