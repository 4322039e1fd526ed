#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "hiveql/functions/typed.h"

// DuckDB takes a kernel for harmless unless a part of the call can fail. It would then call it
// ahead of the conditions that guard it, and on values of a dictionary that no row has. So a kernel
// that fails on some values gets one more argument, a cast that seems able to fail.
namespace forage::hiveql {

// That argument, or nothing if `arguments` use no column.
std::optional<Typed> FallibleMark(std::span<const Typed> arguments);

bool HasFallibleMark(std::string_view sql);

// The call of a built-in function, with that argument if the function needs it.
Typed MarkedIfFallible(std::string_view function, std::span<const Typed> arguments, Typed call);

}  // namespace forage::hiveql
