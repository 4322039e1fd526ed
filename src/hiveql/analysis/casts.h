#pragma once

#include "hiveql/analysis/translator.h"
#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// Cast(), under the session's hive.int.timestamp.conversion.in.seconds. `resolver` may be null.
Typed CastInSession(NameResolver* resolver, const Typed& value, const HiveType& type);

}  // namespace forage::hiveql
