#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hiveql/functions/typed.h"

// DuckDB takes several microseconds to bind and fold each cast, which is most of the time of a
// statement with many constants. These leave it fewer.
namespace forage::hiveql {

// SQL for the constant in another type, if that can be written with no conversion.
std::optional<std::string> LiteralSqlAs(const Typed& value, const HiveType& type);

// The SQL without its type if it is a literal, and otherwise unchanged. It is only for a place that
// gives the type: a kernel's argument, or a value that meets an earlier one of the same type.
std::string_view UntypedSql(std::string_view sql);

}  // namespace forage::hiveql
