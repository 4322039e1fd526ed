#include "session/scripts.h"

#include "transfer/query.h"

namespace forage {

ScriptContext ScriptContextOf(const SessionState& session) {
  ScriptContext context = ScriptContextOn(session.warehouse);
  for (const auto& [name, value] : session.settings.variables().hiveconf) {
    if (session.settings.Shown("hiveconf:" + name) == value) context.settings[name] = value;
  }
  context.working_folder = [&session] { return session.resources.WorkingFolder(); };
  return context;
}

}  // namespace forage
