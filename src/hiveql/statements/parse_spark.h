#pragma once

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

// Spark's spellings of statements that Hive has in other words.
namespace forage::hiveql {

// From after CREATE TABLE … USING to the end.
void ParseSparkTable(TokenCursor& cursor, CreateTable& create);

// From after CACHE: a temporary table of a query's rows, or else only advice.
Statement ParseCache(TokenCursor& cursor);
PlannerHint ParseUncache(TokenCursor& cursor);

}  // namespace forage::hiveql
