#include "hiveql/analysis/fallible_calls.h"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "hiveql/analysis/columns.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kFallibleTest = " IS NULL)::SMALLINT::TINYINT";

// The start of a name, and the first argument whose value can make the function fail. The SQL of
// each must be one call of a kernel.
constexpr auto kFallibleFunctions = std::to_array<std::pair<std::string_view, std::size_t>>({
    {"array_repeat", 1},
    {"array_slice", 1},
    {"bit_get", 1},
    {"element_at", 1},
    {"ewah_bitmap_", 0},
    {"getbit", 1},
    {"map_from_arrays", 0},
    {"sequence", 0},
    {"slice", 1},
    {"split_part", 2},
    {"try_element_at", 1},
    {"xpath", 0},
});

}  // namespace

std::optional<Typed> FallibleMark(std::span<const Typed> arguments) {
  for (const Typed& argument : arguments) {
    // The columns of a subquery mean nothing outside it.
    const std::vector<ColumnId> columns =
        argument.deterministic ? MentionedColumns(argument.sql) : std::vector<ColumnId>();
    if (columns.empty()) continue;
    return Typed{fmt::format("({}{}", ColumnSql(columns.front()), kFallibleTest),
                 {TypeKind::kTinyInt}};
  }
  return std::nullopt;
}

bool HasFallibleMark(std::string_view sql) {
  return sql.find(kFallibleTest) != std::string_view::npos;
}

Typed MarkedIfFallible(std::string_view function, std::span<const Typed> arguments, Typed call) {
  for (const auto& [name, first] : kFallibleFunctions) {
    const auto mark =
        function.starts_with(name) ? FallibleMark(arguments.subspan(first)) : std::nullopt;
    if (mark) call.sql.insert(call.sql.size() - 1, ", " + mark->sql);
  }
  return call;
}

}  // namespace forage::hiveql
