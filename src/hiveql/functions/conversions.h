#pragma once

#include <optional>

#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// CAST(value AS type), and what an INSERT does to each column. A value that fails becomes NULL.
// Nested types convert member by member.
Typed Cast(const Typed& value, const HiveType& type);

// What Hive does unasked to an argument or a branch. It differs from Cast() in a few pairs of
// types: a boolean becomes 'TRUE' either way, but the text 'false' does not become true.
Typed Convert(const Typed& value, const HiveType& type);

// For WHERE, ON and HAVING. Refuses what is not a boolean.
Typed Condition(const Typed& value);

// The type in which two values meet. Nothing when Hive refuses the pair.
std::optional<HiveType> CommonTypeForComparison(const HiveType& left, const HiveType& right);
std::optional<HiveType> CommonTypeForUnion(const HiveType& left, const HiveType& right);
// For the branches of CASE, IF and COALESCE, and the elements of an array.
std::optional<HiveType> CommonType(const HiveType& left, const HiveType& right);

}  // namespace forage::hiveql
