#include "connectors/mysql/binlog/suspects.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/text.h"

namespace forage::binlog {
namespace {

// MariaDB dates a change by the start of its transaction, which is before that of the statement.
constexpr std::int64_t kMariadbSlackSeconds = 600;
constexpr std::int64_t kUnknownTime = std::numeric_limits<std::int64_t>::max();

// By table, a time since which it has not changed.
class ChangeTimes {
 public:
  explicit ChangeTimes(Server& server) : server_(server) {
    server.End();  // The statement must have finished its commit.
    const auto status = [&](const char* name) {
      return ParseInteger(server.Status(name)).value_or(0);
    };
    // InnoDB forgets a table's time at a restart, and when it drops the table from its cache.
    if (status("Open_table_definitions") >= ParseInteger(server.Setting("table_definition_cache")))
      return;
    const auto now = ParseInteger(server.connection().Query("SELECT UNIX_TIMESTAMP()").at(0).at(0));
    untouched_since_ = now.value_or(0) - status("Uptime");
  }

  std::int64_t Of(const TableName& name) {
    if (databases_.insert(name.database).second) Read(name.database);
    const auto found = times_.find(name);
    return found == times_.end() ? kUnknownTime : found->second;
  }

 private:
  void Read(const std::string& database) {
    for (const auto& row : server_.connection().Query(
             "SELECT TABLE_NAME, ENGINE, FLOOR(UNIX_TIMESTAMP(UPDATE_TIME)), "
             "FLOOR(UNIX_TIMESTAMP(CREATE_TIME)) FROM information_schema.TABLES "
             "WHERE TABLE_SCHEMA = " +
             mysql::QuotePlainText(database))) {
      if (row[1] != "InnoDB") continue;
      const auto updated = ParseInteger(row[2]);
      const std::int64_t slack = server_.is_mariadb() ? kMariadbSlackSeconds : 0;
      times_[{database, row[0]}] =
          std::max(updated ? *updated + slack : untouched_since_, ParseInteger(row[3]).value_or(0));
    }
  }

  Server& server_;
  std::int64_t untouched_since_ = kUnknownTime;
  std::set<std::string> databases_;
  std::map<TableName, std::int64_t> times_;
};

}  // namespace

void SettleSuspects(Server& server, FollowedTables& tables) {
  std::optional<ChangeTimes> times;
  for (Followed& table : tables.all()) {
    const auto since = std::exchange(table.suspect_since, std::nullopt);
    if (!since || table.is_stopped) continue;
    if (!times) times.emplace(server);
    const auto has_changed = [&](const TableName& name) { return times->Of(name) >= *since; };
    // A cascade does not count as a change of the child.
    const auto may_have_changed = [&](const Shard& shard) {
      return has_changed(shard.name) ||
             std::ranges::any_of(shard.cascades, has_changed, &Cascade::parent);
    };
    if (std::ranges::none_of(table.stored.shards, may_have_changed)) continue;
    tables.Reload(table,
                  "a change that was logged as a statement may have reached it through a trigger, "
                  "a view or a function");
  }
}

}  // namespace forage::binlog
