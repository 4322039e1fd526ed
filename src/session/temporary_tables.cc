#include "session/temporary_tables.h"

#include <fmt/format.h>

#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "warehouse/folder_guard.h"

namespace forage {
namespace {

constexpr std::string_view kSessionLockSuffix = ".lock";

std::string HiddenDatabaseName(std::string_view session_id, std::string_view database) {
  return fmt::format("{}{}_{}", kHiddenDatabasePrefix, session_id, database);
}

Path SessionLockFile(const Path& root, const std::string& session_id) {
  return root / (session_id + std::string(kSessionLockSuffix));
}

}  // namespace

TemporaryTables::TemporaryTables(Warehouse& warehouse)
    : warehouse_(warehouse), root_(TemporaryTablesFolder(warehouse)) {
  for (const FileInfo& entry : warehouse_.files().List(root_)) {
    const std::string name = entry.path.Name();
    if (name.ends_with(kSessionLockSuffix)) RemoveIfDead(name.substr(0, kSessionIdLength));
  }
}

TemporaryTables::~TemporaryTables() {
  if (id_.empty() || IsCancelled()) return;  // No commit follows a request to cancel.
  lock_.reset();
  RemoveIfDead(id_);
}

std::optional<TableName> TemporaryTables::Find(const TableName& name) const {
  if (id_.empty()) return std::nullopt;
  const TableName hidden = {HiddenDatabaseName(id_, name.database), name.table};
  return warehouse_.catalog().FindTable(hidden) ? std::optional(hidden) : std::nullopt;
}

std::vector<TableName> TemporaryTables::In(const std::string& database) const {
  std::vector<TableName> names;
  if (id_.empty()) return names;
  const std::string hidden = HiddenDatabaseName(id_, database);
  for (const std::string& table : warehouse_.catalog().ListTables(hidden)) {
    names.push_back({hidden, table});
  }
  return names;
}

Database TemporaryTables::DatabaseFor(const std::string& database) {
  FileSystem& files = warehouse_.files();
  // Another session may take a new lock file for a dead one's before this one has locked it.
  while (id_.empty()) {
    std::random_device random;
    const std::string id = fmt::format("{:08x}{:08x}", random(), random());
    files.MakeFolders(root_);
    lock_ = files.TryLock(SessionLockFile(root_, id), LockMode::kExclusive);
    if (!lock_ || !files.Exists(SessionLockFile(root_, id))) continue;
    files.Sync(root_);
    id_ = id;
  }
  return {.name = HiddenDatabaseName(id_, database), .location = root_ / id_ / database};
}

std::string TemporaryTables::WithUsersNames(std::string_view text) const {
  return ReplaceAll(text, HiddenDatabaseName(id_, ""), "");
}

void TemporaryTables::RemoveIfDead(const std::string& session_id) {
  try {
    const Path lock_file = SessionLockFile(root_, session_id);
    const auto lock = warehouse_.files().TryLock(lock_file, LockMode::kExclusive);
    if (!lock) return;
    RemoveTablesOf(session_id);
    warehouse_.files().Remove(root_ / session_id);
    warehouse_.files().Remove(lock_file);
  } catch (const std::exception& error) {
    PrintMessage(
        fmt::format("temporary tables are left for the next session to remove: {}", error.what()));
  }
}

void TemporaryTables::RemoveTablesOf(const std::string& session_id) {
  Catalog& catalog = warehouse_.catalog();
  for (const std::string& database : catalog.ListDatabases()) {
    if (!database.starts_with(HiddenDatabaseName(session_id, ""))) continue;
    Transaction transaction(warehouse_.store(), {DatabaseResource(database)},
                            {.description = "the removal of temporary tables"});
    for (const std::string& name : catalog.ListTables(database)) {
      const Table table = catalog.GetTable({database, name});
      if (table.kind == TableKind::kManaged && !root_.Contains(table.location) &&
          !FolderGuard(warehouse_, {table.name}).ObstacleToDropping(table, table.location)) {
        transaction.Remove(table.location);
      }
      transaction.Change(DropTable{table.name});
    }
    transaction.Change(DropDatabase{database});
    transaction.Commit();
  }
}

}  // namespace forage
