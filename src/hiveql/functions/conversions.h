#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// CAST(value AS type), and what an INSERT does to each column. A value that fails becomes NULL.
// Nested types convert member by member.
Typed Cast(const Typed& value, const HiveType& type);

// Spark's try_cast(), which is NULL too where Cast() would wrap or guess.
Typed TryCast(const Typed& value, const HiveType& type);

// What Hive does unasked to an argument or a branch, which is a cast.
inline Typed Convert(const Typed& value, const HiveType& type) { return Cast(value, type); }

// For WHERE, ON and HAVING. Refuses what is not a boolean.
Typed Condition(const Typed& value);

// The type in which two values meet. Nothing when Hive refuses the pair.
std::optional<HiveType> CommonTypeForComparison(const HiveType& left, const HiveType& right);
std::optional<HiveType> CommonTypeForUnion(const HiveType& left, const HiveType& right);
// For the branches of CASE, IF and COALESCE, and the elements of an array.
std::optional<HiveType> CommonType(const HiveType& left, const HiveType& right);

// The CommonType() of all the values. `role` names them in the error when there is none.
HiveType CommonTypeOf(std::span<const Typed> values, std::string_view role);
// The values, cast to that type.
std::vector<Typed> InCommonType(std::vector<Typed> values, std::string_view role);

// The decimal type that holds every value of an integer or decimal type.
HiveType DecimalTypeFor(const HiveType& type);

}  // namespace forage::hiveql
