#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/shards.h"

namespace forage::mysql {

// Leaves each reader in a transaction, and all seeing the InnoDB tables as of one moment. Several
// readers need one more connection, which keeps the tables' writers waiting for that moment.
// Where it cannot be done, the readers are as they were, and the result says why.
std::optional<std::string> ShareSnapshot(const std::vector<Connection*>& readers,
                                         const std::vector<Address>& tables);

// The same with no lock, so that each reader sees a moment of its own.
std::optional<std::string> StartSnapshots(const std::vector<Connection*>& readers,
                                          const std::vector<Address>& tables);

// Keeps the tables' writers waiting until `locker` closes, or for a few seconds. False if it could
// not, and then `is_denied` says whether the user lacks the privilege.
bool TryBriefLock(Connection& locker, Connection& other, const std::vector<Address>& tables,
                  bool& is_denied);

// A table whose engine has no snapshots, such as MyISAM. Null if there is none.
const ListedTable* FindWithoutTransactions(Connection& connection,
                                           const std::vector<ListedTable>& tables);

// Keeps the tables as they are for the reader, until it sends UNLOCK TABLES. Without the privilege
// it throws, and names `cause` as the table that needs the lock.
void LockAgainstWriters(Connection& reader, const std::vector<Address>& tables,
                        const ListedTable& cause);

}  // namespace forage::mysql
