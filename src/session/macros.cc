#include "hiveql/analysis/macro.h"
#include "session/queries.h"
#include "session/statements.h"

namespace forage {

std::shared_ptr<const hiveql::Macro> SessionResolver::FindMacro(const std::string& name) {
  const auto macro = session_.macros.find(name);
  return macro == session_.macros.end() ? nullptr : macro->second;
}

// As in Hive, it replaces a macro of the same name.
void Execute(SessionState& session, const hiveql::CreateMacro& create) {
  SessionResolver resolver(session);
  auto macro =
      DefineMacro({create.name.text, create.parameters, create.body, create.body_text}, resolver);
  session.macros[create.name.text] = std::move(macro);
  session.Report("Created the macro " + create.name.text);
}

}  // namespace forage
