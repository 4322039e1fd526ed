#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// `body`, in whose SQL `name` stands for the value. The value is computed once.
Typed WithValueNamed(std::string_view name, const Typed& value, const Typed& body);
// False for a long or random value, so that nesting cannot multiply the SQL and rand() is drawn
// once.
bool MayBeRepeated(const Typed& value, std::size_t uses);
// `body` may use the value `uses` times. If it may not be repeated, it is bound to a name.
Typed WithValueBound(const Typed& value, std::size_t uses,
                     const std::function<Typed(const Typed&)>& body);

// - + ~ ! not
Typed UnaryOperator(std::string_view symbol, const Typed& operand);

// + - * / % div & | ^ || = == != <> < <= > >= <=> and or like rlike regexp; words in lower case.
// A comparison stays a comparison in SQL, so DuckDB can join on it.
Typed BinaryOperator(std::string_view symbol, const Typed& left, const Typed& right);

// A chain of any length, without nesting.
Typed And(const std::vector<Typed>& operands);
Typed Or(const std::vector<Typed>& operands);

// For the negated forms, apply "not".
Typed IsNull(const Typed& value);
Typed Between(const Typed& value, const Typed& low, const Typed& high);

// Hive gives a constant the type of the column that it is compared with, when it can. So a bigint
// meets '9007199254740993' exactly, though text and numbers otherwise meet as doubles.
Typed FittedTo(const Typed& other, const Typed& value);
// The two sides in the type in which a comparison takes them. Empty for decimals that no one type
// holds, which are compared digit by digit.
std::vector<Typed> ComparedSides(const Typed& left, const Typed& right);

struct CaseBranch {
  Typed when;
  Typed then;
};

Typed Case(const std::optional<Typed>& operand, const std::vector<CaseBranch>& branches,
           const std::optional<Typed>& otherwise);

Typed NullIf(const Typed& value, const Typed& unwanted);

// array[index] and map[key].
Typed Subscript(const Typed& container, const Typed& index);
// A field of a struct, or of each struct in an array.
Typed Field(const Typed& container, std::string_view name);

}  // namespace forage::hiveql
