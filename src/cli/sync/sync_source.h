#pragma once

#include <string>

#include "cli/transfer/declared_flags.h"
#include "connectors/interface/connector.h"

namespace forage {

// Refuses an address whose connector reads no log of changes. The flags are LogOptionGroups().
Endpoint SyncEndpoint(const std::string& address, const DeclaredFlags& flags);

}  // namespace forage
