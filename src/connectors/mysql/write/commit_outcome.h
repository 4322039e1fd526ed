#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "connectors/mysql/connection.h"

// Finds out how an export's commit ended, on a connection other than the one that sent it. All of
// these concern the connection's table.
namespace forage::mysql {

// Takes the table's export lock. The server has then ended every earlier export's session. False
// if the server has no named locks.
bool AwaitTurn(Connection& connection, std::chrono::seconds timeout);

// Rolls back and frees that lock, on a server that would be slow to do so once the connection has
// closed. It throws nothing.
void EndTurn(Connection& connection);

// The same for every user, password and option. It still holds after a fail-over.
std::string NameByAddress(const Address& address);
// The same for every address of the server, and every spelling that the server takes for the table.
std::string NameByServer(Connection& connection);

// Commits or rolls back a prepared XA transaction. False if the server does not have it.
bool EndPrepared(Connection& connection, const std::string& commit_id, bool commits);

// A new table's comment starts with the commit's id until the commit is on record.
std::string CommentWithCommitId(const std::string& commit_id, const std::string& comment);
// Whether such a table got its real name, or nothing if there is none.
std::optional<bool> WasPublished(Connection& connection, const std::string& commit_id);
void RemoveCommitComment(Connection& connection, const std::string& commit_id);

}  // namespace forage::mysql
