#pragma once

#include <optional>

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

namespace forage::hiveql {

// After ALTER TABLE and its target. Nothing, with no token taken, for other changes of a table.
std::optional<MaintainTable> ParseMaintenance(TokenCursor& cursor, const TablePart& target);
// After OPTIMIZE.
MaintainTable ParseOptimize(TokenCursor& cursor);

}  // namespace forage::hiveql
