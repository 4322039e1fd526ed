#pragma once

#include <vector>

#include "connectors/mysql/binlog/server.h"

namespace forage::binlog {

// Where a read of this server's log starts, for positions that may be from other servers.
struct ReadStart {
  Position position;          // Its server is empty if the read must go by GTIDs.
  std::vector<bool> is_gone;  // For each position: the log no longer holds all that follows it.
};

// Clears the server of each position that only its GTIDs can place. Throws if the server lacks
// transactions that a position has, or if one cannot be placed at all.
ReadStart PlanStart(Server& server, std::vector<Position>& positions);

// The error for a server that does not have what was copied from it.
Error LostTransactions(Server& server, const std::string& finding);

}  // namespace forage::binlog
