#pragma once

#include "engine/scripts/script_context.h"
#include "session/state.h"

namespace forage {

// The session's settings and added files, for TRANSFORM. The session must outlive the result.
ScriptContext ScriptContextOf(const SessionState& session);

}  // namespace forage
