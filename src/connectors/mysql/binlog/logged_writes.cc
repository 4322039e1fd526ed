#include <algorithm>
#include <set>

#include "connectors/mysql/binlog/ddl_follower.h"

namespace forage::binlog {

// A reader's privileges do not show triggers, views or functions. So the tables that one of those
// may have reached become suspects, and the server is later asked whether they have changed.
void DdlFollower::Write(const Statement& statement, const QueryEvent::Session& session,
                        std::uint32_t seconds) {
  const auto folded = [&](const std::string& database) {
    return tables_.scope().Folded({database, ""}).database;
  };
  std::set<std::string> reached;
  for (const std::string& database : session.databases) reached.insert(folded(database));
  for (const std::string& database : statement.named_databases) reached.erase(folded(database));
  const std::string reason = "a change was logged as a statement, as binlog_format was not ROW";
  for (const TableName& name : statement.tables) {
    Reload(name, reason);
    ReloadChildren(name, reason);
    reached.insert(folded(name.database));
  }
  const bool reaches_all =
      session.has_unlisted_databases || (session.databases.empty() && statement.tables.empty());
  const auto is_reached = [&](const Shard& shard) {
    return reaches_all || reached.contains(folded(shard.name.database));
  };
  for (Followed& table : tables_.all()) {
    if (tables_.IsActive(table) && std::ranges::any_of(table.stored.shards, is_reached))
      table.suspect_since = std::min(seconds, table.suspect_since.value_or(seconds));
  }
}

}  // namespace forage::binlog
