#pragma once

#include "hiveql/syntax/cursor.h"
#include "hiveql/syntax/tree.h"

namespace forage::hiveql {

// Takes the parentheses after a function's name, and what may follow them before OVER. A form with
// keywords, such as trim(LEADING 'x' FROM s), becomes a plain call, and try_cast() a kCast with the
// text "try".
void ParseCallArguments(TokenCursor& cursor, Expression& call);

// An expression that ends before a comparison, IN or LIKE.
Expression ParseComparedValue(TokenCursor& cursor);

}  // namespace forage::hiveql
