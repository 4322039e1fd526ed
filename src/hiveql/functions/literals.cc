#include "hiveql/functions/literals.h"

#include <fmt/format.h>

#include "types/timestamp_cast.h"
#include "types/value_parse.h"

namespace forage::hiveql {

std::optional<std::string> LiteralSqlAs(const Typed& value, const HiveType& type) {
  using enum TypeKind;
  if (!value.constant || value.constant->is_null) return std::nullopt;
  const std::string& text = value.constant->text;
  const HiveType& from = value.type;
  if (from.IsText() && type.kind == kDate) {
    return ParseDate(text) ? std::optional(DateLiteral(text).sql) : std::nullopt;
  }
  if (from.IsText() && type.kind == kTimestamp) {
    const auto time = CastTextToTimestamp(text);
    return time ? std::optional(fmt::format("'{}'::HUGEINT", time->ToNanos())) : std::nullopt;
  }
  if (!from.IsInteger() && from.kind != kDecimal) return std::nullopt;
  const bool is_wider_integer = type.IsInteger() && from.kind <= type.kind;
  const bool keeps_digits = type.kind == kDecimal && from.scale <= type.scale &&
                            ParseDecimal(text, type.precision, type.scale);
  if (!is_wider_integer && !keeps_digits && type.kind != kDouble && type.kind != kString) {
    return std::nullopt;
  }
  return fmt::format("'{}'::{}", text, DuckDbTypeName(type));
}

std::string_view UntypedSql(std::string_view sql) {
  if (!sql.starts_with('\'')) return sql;
  const std::size_t close = sql.find('\'', 1);
  const std::string_view cast = sql.substr(close + 1);
  if (!cast.starts_with("::") || cast.rfind(':') != 1) return sql;
  const bool is_integer = cast == "::INTEGER" || cast == "::BIGINT";
  return is_integer && sql[1] != '-' ? sql.substr(1, close - 1) : sql.substr(0, close + 1);
}

}  // namespace forage::hiveql
