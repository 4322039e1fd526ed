#pragma once

#include <memory>

#include "connectors/interface/query_server.h"
#include "connectors/mysql/address.h"

namespace forage::mysql {

// A session's deadline takes the place of the address's read timeout.
std::unique_ptr<QueryServer> NewQueryServer(Address address);

}  // namespace forage::mysql
