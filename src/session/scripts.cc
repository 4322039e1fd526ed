#include "session/scripts.h"

#include <memory>

namespace forage {

ScriptContext ScriptContextOf(const SessionState& session) {
  ScriptContext context;
  for (const auto& [name, value] : session.settings.variables().hiveconf) {
    if (session.settings.Shown("hiveconf:" + name) == value) context.settings[name] = value;
  }
  context.working_folder = [&session] { return session.resources.WorkingFolder(); };
  context.fetch =
      [fetched = std::make_shared<AddedResources>(session.warehouse)](const std::string& url) {
        fetched->Add(ResourceKind::kFile, url);
        return fetched->WorkingFolder() / Path::Parse(url).Name();
      };
  return context;
}

}  // namespace forage
