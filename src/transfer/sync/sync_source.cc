#include "connectors/registry/registry.h"
#include "transfer/sync/sync.h"

namespace forage {

std::unique_ptr<Input> OpenSyncSource(Endpoint source, const SyncChoices& choices) {
  choices.FillIn(source.options);
  return ConnectorToRead(source.address).input.open(source);
}

std::shared_ptr<ChangeLog> ChangeLogOf(Warehouse& warehouse, Input& input) {
  std::shared_ptr<ChangeLog> log = input.OpenChangeLog(warehouse);
  if (log != nullptr) return log;
  throw UsageError({input.facts().name, "it keeps no log of its changes", "use forage import"});
}

}  // namespace forage
