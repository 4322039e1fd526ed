#include <algorithm>
#include <set>

#include "connectors/mysql/binlog/ddl_follower.h"

namespace forage::binlog {

namespace {

// Hosted servers keep writing to the system's tables, which can have no triggers, and
// pt-table-checksum writes only to its own.
bool ReachesNoOtherTable(const TableName& name) {
  return name.database == "mysql" || name == TableName{"percona", "checksums"};
}

}  // namespace

// A reader's privileges do not show triggers, views or functions. So the tables that one of those
// may have reached become suspects, and the server is later asked whether they have changed.
void DdlFollower::Write(const Statement& statement, const QueryEvent::Session& session,
                        std::uint32_t seconds) {
  const auto folded = [&](const std::string& database) {
    return tables_.scope().Folded({database, ""}).database;
  };
  std::set<std::string> reached;
  for (const std::string& database : session.databases) reached.insert(folded(database));
  const std::string reason = "a change was logged as a statement, as binlog_format was not ROW";
  for (const TableName& name : statement.tables) {
    Reload(name, reason);
    ReloadChildren(name, reason);
    reached.insert(folded(name.database));
  }
  if (!statement.tables.empty() && std::ranges::all_of(statement.tables, ReachesNoOtherTable))
    return;
  const bool reaches_all = session.databases.empty();
  const auto is_reached = [&](const Shard& shard) {
    return reaches_all || reached.contains(folded(shard.name.database));
  };
  for (Followed& table : tables_.all()) {
    if (tables_.IsActive(table) && std::ranges::any_of(table.stored.shards, is_reached))
      table.suspect_since = std::min(seconds, table.suspect_since.value_or(seconds));
  }
}

}  // namespace forage::binlog
