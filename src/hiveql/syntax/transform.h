#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "formats/storage_format.h"
#include "hiveql/syntax/cursor.h"
#include "hiveql/syntax/tree.h"

namespace forage::hiveql {

// How rows are written to a script, or read from it.
struct ScriptRowFormat {
  Position position;
  bool is_given = false;
  std::string serde;  // Empty for ROW FORMAT DELIMITED.
  Properties properties;
  std::optional<std::string> record_class;  // From RECORDWRITER or RECORDREADER.
};

// What follows the expressions of TRANSFORM, MAP or REDUCE.
struct Transform {
  Position position;  // Of the command.
  std::string command;
  ScriptRowFormat input;
  ScriptRowFormat output;
  Schema columns;  // Empty where there is no AS.
};

// At `word`, where it starts a script's clause and is not a function's or a column's name.
bool AtScriptWord(const TokenCursor& cursor, std::string_view word, std::size_t ahead = 0);
bool AtMapOrReduce(const TokenCursor& cursor, std::size_t ahead = 0);

// Takes SELECT TRANSFORM, MAP or REDUCE up to the FROM. False if the cursor is at none of them.
bool ParseScriptClause(TokenCursor& cursor, Select& select);

}  // namespace forage::hiveql
