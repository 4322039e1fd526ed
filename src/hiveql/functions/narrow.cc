#include "hiveql/functions/narrow.h"

#include <fmt/format.h>

#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

// Whether the SQL closes no parenthesis that it did not open.
bool StaysInsideParentheses(std::string_view sql) {
  int depth = 0;
  for (std::size_t at = 0; at < sql.size() && depth >= 0; ++at) {
    if (sql[at] == '(') ++depth;
    if (sql[at] == ')') --depth;
    if (sql[at] == '\'' || sql[at] == '"') at = sql.find(sql[at], at + 1);
    if (at == std::string_view::npos) return false;
  }
  return depth == 0;
}

// Whether DuckDB will compute it once. Columns' names start with "@. A wrong guess only costs time.
bool SeemsConstant(const Typed& value) {
  constexpr std::size_t kRepeatedBytesMax = 1024;
  return value.deterministic && value.sql.size() <= kRepeatedBytesMax &&
         value.sql.find("\"@") == std::string::npos;
}

std::string RoundedToNarrow(const Typed& time, bool upward) {
  return fmt::format(
      "make_timestamp({})",
      CallNative(upward ? "micros_above" : "micros_below", {time}, {TypeKind::kBigInt}).sql);
}

}  // namespace

Typed WidenedTime(std::string_view narrow_sql) {
  return CallNative("from_micros", {{fmt::format("epoch_us({})", narrow_sql), {TypeKind::kBigInt}}},
                    {TypeKind::kTimestamp});
}

std::optional<std::string> AsNarrow(const Typed& value) {
  if (value.type.kind != TypeKind::kTimestamp) return std::nullopt;
  constexpr std::string_view kClosing = "))";
  const std::string empty = WidenedTime("").sql;
  const std::string_view opening(empty.data(), empty.size() - kClosing.size());
  if (!value.sql.starts_with(opening) || !value.sql.ends_with(kClosing)) return std::nullopt;
  std::string inside = value.sql.substr(opening.size(), value.sql.size() - empty.size());
  if (!StaysInsideParentheses(inside)) return std::nullopt;
  return inside;
}

std::string KeySql(const Typed& value) { return AsNarrow(value).value_or(value.sql); }

std::optional<std::string> NarrowComparison(std::string_view sql_symbol, const Typed& left,
                                            const Typed& right) {
  const auto narrow_left = AsNarrow(left);
  const auto narrow_right = AsNarrow(right);
  if (narrow_left && narrow_right) {
    return fmt::format("({} {} {})", *narrow_left, sql_symbol, *narrow_right);
  }
  const auto& narrow = narrow_left ? narrow_left : narrow_right;
  const Typed& other = narrow_left ? right : left;
  if (!narrow || !SeemsConstant(other)) return std::nullopt;

  // The other side may lie between two microseconds, so it is rounded to the one that gives the
  // same answer.
  if (sql_symbol == "=") {
    return fmt::format("({} BETWEEN {} AND {})", *narrow, RoundedToNarrow(other, true),
                       RoundedToNarrow(other, false));
  }
  const bool rounds_right_up = sql_symbol == ">=" || sql_symbol == "<";
  if (!rounds_right_up && sql_symbol != "<=" && sql_symbol != ">") return std::nullopt;
  if (narrow_left) {
    return fmt::format("({} {} {})", *narrow, sql_symbol, RoundedToNarrow(other, rounds_right_up));
  }
  return fmt::format("({} {} {})", RoundedToNarrow(other, !rounds_right_up), sql_symbol, *narrow);
}

}  // namespace forage::hiveql
