#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hiveql/functions/typed.h"

// A narrow timestamp is DuckDB's own TIMESTAMP: 64 bits of microseconds. An expression always sees
// one through WidenedTime(), so whatever knows nothing of them is right, and the few operations
// that work on either form take that wrapping off again.
namespace forage::hiveql {

Typed WidenedTime(std::string_view narrow_sql);

// What WidenedTime() was given, if `value` is its result and nothing more.
std::optional<std::string> AsNarrow(const Typed& value);

// SQL that sorts, groups and is NULL just as `value` does, though its type may differ.
std::string KeySql(const Typed& value);

// The comparison of two timestamps without widening, where that is cheaper.
std::optional<std::string> NarrowComparison(std::string_view sql_symbol, const Typed& left,
                                            const Typed& right);

}  // namespace forage::hiveql
