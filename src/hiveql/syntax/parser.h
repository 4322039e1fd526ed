#pragma once

#include <memory>
#include <vector>

#include "hiveql/syntax/cursor.h"
#include "hiveql/syntax/tree.h"
#include "types/hive_type.h"

// Each function takes what it names from the cursor and leaves the rest, or throws an Error.
namespace forage::hiveql {

HiveType ParseType(TokenCursor& cursor);
Expression ParseExpression(TokenCursor& cursor);
TableReference ParseTableReference(TokenCursor& cursor);

// At SELECT, WITH or FROM, after any opening parentheses.
bool AtQuery(const TokenCursor& cursor);
// [WITH …] SELECT … or FROM … SELECT …, with set operators, ORDER BY and LIMIT.
Query ParseQuery(TokenCursor& cursor);

// The pieces of statements that put an INSERT inside a query. The caller stores the result of
// ParseWith() in front of each query's `with`.

// WITH name AS (…), …. Empty when the cursor is not at WITH.
std::vector<CommonTable> ParseWith(TokenCursor& cursor);
// FROM and its joins.
std::shared_ptr<const From> ParseFrom(TokenCursor& cursor);
// SELECT … [WHERE …] … [LIMIT …] over a FROM that came before it.
Query ParseSelectOver(TokenCursor& cursor, std::shared_ptr<const From> from);
// VALUES (…), ….
Query ParseValues(TokenCursor& cursor);

// The whole text as one expression or query.
Expression ParseExpressionText(SourceText source);
Query ParseQueryText(SourceText source);

}  // namespace forage::hiveql
