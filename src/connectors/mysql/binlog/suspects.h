#pragma once

#include "connectors/mysql/binlog/followed_tables.h"
#include "connectors/mysql/binlog/server.h"

namespace forage::binlog {

// Reloads each suspect table, unless the server shows that nothing has changed it since the
// statement began.
void SettleSuspects(Server& server, FollowedTables& tables);

}  // namespace forage::binlog
