#include "cli/sync/sync_source.h"

#include "connectors/registry/registry.h"

namespace forage {

Endpoint SyncEndpoint(const std::string& address, const DeclaredFlags& flags) {
  const Connector& connector = ConnectorToRead(address);
  if (connector.log_options.empty()) {
    throw UsageError(
        {.cause = "a sync needs a database's log of changes, and " + connector.noun + " has none",
         .fix = "give a mysql:// URL, or use forage import"});
  }
  return {address, flags.Take(connector.input.options, connector.noun)};
}

}  // namespace forage
