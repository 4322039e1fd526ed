#pragma once

#include <string>

#include "connectors/mysql/binlog/server.h"
#include "connectors/mysql/binlog/stored_table.h"

namespace forage::binlog {

// Today's definition of the table or the shards that the address names. It has no columns yet.
StoredTable ReadDefinitions(Server& server, const mysql::Address& address, const std::string& name);

// Gives the table the columns of its plain import. A shard that its definition would give other
// columns becomes unsupported.
void AdoptColumns(const Schema& imported, StoredTable& table);

// Looks in the table's rows for the ENUM and SET members that its definition does not spell out.
void LearnMembers(mysql::Connection& connection, Shard& shard);

}  // namespace forage::binlog
