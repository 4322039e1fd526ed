#pragma once

#include "session/state.h"

namespace forage {

// Under hive.test.mode, Hive writes to tables whose names have a prefix, and finds relative
// locations in the folder system:test.tmp.dir. The translator applies the mode's samples.
hiveql::Statement UnderTestMode(const SessionState& session, hiveql::Statement statement);

}  // namespace forage
