#pragma once

#include <memory>
#include <string>

#include "connectors/mysql/binlog/events/event_stream.h"
#include "connectors/mysql/binlog/events/gtid_set.h"
#include "connectors/mysql/connection.h"

namespace forage::binlog {

// What tells a server from the others of its cluster.
std::string ServerIdentity(mysql::Connection& connection);

struct DumpRequest {
  std::string server;  // The identity that it must have.
  std::string file;    // If it is empty, the dump has every transaction that is not in `skipped`.
  // One that is past 4 GB cannot be asked for, and the dump then starts with the file.
  std::uint64_t offset = kFirstEventOffset;
  GtidSet skipped;
  bool waits_at_end = true;  // With ten heartbeats a second.
};

// Reads the binlog as a replica does, on a connection of its own.
std::unique_ptr<RawEvents> OpenDump(mysql::Address address, const DumpRequest& request);

// The error for a user who lacks one of the two replication privileges.
Error MissingPrivilege(const mysql::Address& address, std::string_view privilege);

}  // namespace forage::binlog
