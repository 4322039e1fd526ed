#pragma once

#include "connectors/mysql/address.h"

struct st_mysql;

namespace forage::mysql {

// Gives an unconnected handle the mysql client's meaning of each ssl-mode. The connector's own
// modes fall back to plain text, and skip checks on loopback addresses.
void ConfigureTls(st_mysql* handle, const Address& address);

}  // namespace forage::mysql
