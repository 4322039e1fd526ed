#pragma once

#include <optional>
#include <vector>

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

// Constraints that are not enforced, skew, statistics and indexes. They only advise Hive's planner,
// so forage checks their form and keeps nothing of them.
namespace forage::hiveql {

// These give the columns that the clause names, or nothing if the cursor is not at one.
std::optional<std::vector<Name>> AcceptTableConstraint(TokenCursor& cursor);
std::optional<std::vector<Name>> AcceptSkew(TokenCursor& cursor);

// After a column's type.
void SkipColumnConstraints(TokenCursor& cursor);

// After ALTER TABLE and its target.
std::optional<PlannerHint> AcceptAlterHint(TokenCursor& cursor, const TablePart& target);

// Each starts after the word INDEX.
PlannerHint ParseCreateIndex(TokenCursor& cursor);
PlannerHint ParseAlterIndex(TokenCursor& cursor);
PlannerHint ParseDropIndex(TokenCursor& cursor);

}  // namespace forage::hiveql
