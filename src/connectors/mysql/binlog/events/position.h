#pragma once

#include <cstdint>
#include <string>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/events/transactions.h"

namespace forage::binlog {

// A point between two transactions. On its own server it is found and compared by its file and
// offset, which is quick and exact, and on any other by its GTIDs.
struct Position {
  std::string server;  // Empty if only the GTIDs count.
  std::string file;
  FilePoint point;
  // When the file was begun, which tells it from a later one of the same name. 0 if unknown.
  std::uint32_t file_time = 0;
  GtidSet gtids;
  bool has_gtids = false;  // Transactions had GTIDs at this point.

  static Position Of(const LogPosition& position);
  LogPosition Stored() const;

  // For a position whose server is the transaction's, or is empty.
  bool Includes(const LoggedTransaction& transaction) const {
    return server.empty() ? gtids.Contains(transaction.gtid) : transaction.begin < point;
  }
  bool HasReached(const Position& other) const;
};

}  // namespace forage::binlog
