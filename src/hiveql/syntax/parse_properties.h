#pragma once

#include "formats/storage_format.h"
#include "hiveql/syntax/cursor.h"

namespace forage::hiveql {

// ('key' = 'value', …)
Properties ParseProperties(TokenCursor& cursor);

}  // namespace forage::hiveql
