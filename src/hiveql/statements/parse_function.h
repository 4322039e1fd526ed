#pragma once

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

namespace forage::hiveql {

// At [TEMPORARY] FUNCTION.
bool AtFunctionWords(const TokenCursor& cursor);
ChangeFunction ParseChangeFunction(TokenCursor& cursor, ChangeFunction::Kind kind);

}  // namespace forage::hiveql
