#pragma once

#include <string>
#include <vector>

#include "connectors/interface/connector.h"

namespace forage {

const std::vector<const Connector*>& Connectors();

// The connector that reads the address, or writes to it. Throws a UsageError if there is none.
const Connector& ConnectorToRead(const std::string& address);
const Connector& ConnectorToWrite(const std::string& address);
// The same for a dashboard's queries.
const Connector& ConnectorToQuery(const std::string& address);

// Makes the connectors' kinds of table known. Call it when the program starts.
void RegisterConnectorStores();

}  // namespace forage
