#pragma once

#include <string_view>

#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// + - * / % pmod div & | ^, on numbers, times and intervals.
Typed Arithmetic(std::string_view symbol, const Typed& left, const Typed& right);
Typed Negated(const Typed& operand);

// A number as it is; text and NULL as a double.
Typed AsNumber(const Typed& value);

}  // namespace forage::hiveql
