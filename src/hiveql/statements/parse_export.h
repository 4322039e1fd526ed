#pragma once

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"

// Each starts after the statement's first word.
namespace forage::hiveql {

ExportTable ParseExport(TokenCursor& cursor);
ImportTable ParseImport(TokenCursor& cursor);

}  // namespace forage::hiveql
