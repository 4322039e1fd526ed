#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

std::set<TableName> TablesOfDatabase(const SessionState& session, const std::string& database) {
  const std::vector<TableName> temporary = session.temporary_tables.In(database);
  std::set<TableName> names(temporary.begin(), temporary.end());
  for (const std::string& table : session.catalog.ListTables(database)) {
    names.insert({database, table});
  }
  return names;
}

// Plans to remove the managed tables' folders, and the database's own if nothing else is in it.
void PlanDatabaseFolderDrop(const SessionState& session, Transaction& transaction,
                            const Database& database, const std::set<TableName>& names) {
  std::set<TableName> managed;
  for (const TableName& name : names) {
    if (session.catalog.GetTable(name).kind == TableKind::kManaged) managed.insert(name);
  }
  const FolderGuard guard(session.warehouse, managed);
  std::set<Path> folders;
  for (const TableName& name : managed) {
    for (const Path& folder : FoldersToDrop(session, guard, session.catalog.GetTable(name))) {
      folders.insert(folder);
    }
  }
  const bool holds_more =
      std::ranges::any_of(session.files.List(database.location), [&](const FileInfo& entry) {
        return !folders.contains(entry.path) &&
               (!entry.is_folder || !session.files.List(entry.path).empty());
      });
  if (holds_more) {
    session.output.Warn(database.location.ToString() +
                        " stays: it holds files of no managed table");
  } else if (database.location == session.warehouse.DefaultLocation(database.name)) {
    std::erase_if(folders, [&](const Path& folder) { return database.location.Contains(folder); });
    folders.insert(database.location);
  }
  for (const Path& folder : folders) transaction.Remove(folder);
}

}  // namespace

void Execute(SessionState& session, const hiveql::UseDatabase& use) {
  session.database = session.GetDatabase(use.name).name;
}

void Execute(SessionState& session, const hiveql::CreateDatabase& create) {
  const std::string& name = create.name.text;
  CheckObjectName(name);
  if (IsTemporaryDatabase(name)) {
    throw ErrorAt(create.name.position, "names like this one are kept for temporary tables");
  }
  Transaction transaction = session.Begin({DatabaseResource(name)});
  if (session.catalog.FindDatabase(name)) {
    if (create.if_not_exists) return;
    throw ErrorAt(create.name.position, "the database " + name + " already exists",
                  "add IF NOT EXISTS");
  }
  const Path location =
      create.location ? ResolvePath(*create.location) : session.warehouse.DefaultLocation(name);
  transaction.MakeFolder(location);
  transaction.Change(PutDatabase{{name, location, create.comment, create.properties}});
  transaction.Commit();
  session.Report("Created the database " + name);
}

void Execute(SessionState& session, const hiveql::AlterDatabase& alter) {
  Transaction transaction = session.Begin({DatabaseResource(alter.name.text)});
  Database database = session.GetDatabase(alter.name);
  for (const auto& [name, value] : alter.properties) database.properties[name] = value;
  if (alter.location) database.location = ResolvePath(*alter.location);
  transaction.Change(PutDatabase{database});
  transaction.Commit();
  session.Report("Altered the database " + database.name);
}

void Execute(SessionState& session, const hiveql::DropDatabaseStatement& drop) {
  const std::string& name = drop.name.text;
  if (name == kDefaultDatabase) {
    throw ErrorAt(drop.name.position, "the default database cannot be dropped");
  }
  // Starts again if a table came or went during the wait for the locks.
  while (true) {
    const std::set<TableName> tables = TablesOfDatabase(session, name);
    std::vector<Resource> resources = {DatabaseResource(name)};
    std::ranges::transform(tables, std::back_inserter(resources), TableResource);
    Transaction transaction = session.Begin(resources);
    if (tables != TablesOfDatabase(session, name)) continue;

    if (drop.if_exists && !session.catalog.FindDatabase(name)) return;
    const Database database = session.GetDatabase(drop.name);
    if (!tables.empty() && !drop.cascade) {
      throw ErrorAt(
          drop.name.position,
          fmt::format("the database {} holds {}", name, Counted(std::ssize(tables), "table")),
          "add CASCADE to drop them too");
    }
    if (const auto functions = session.catalog.ListFunctions(name);
        !functions.empty() && !drop.cascade) {
      throw ErrorAt(
          drop.name.position,
          fmt::format("the database {} holds {}", name, Counted(std::ssize(functions), "function")),
          "add CASCADE to drop them too");
    }
    PlanDatabaseFolderDrop(session, transaction, database, tables);
    std::vector<Table> dropped;
    for (const TableName& table : tables) {
      dropped.push_back(session.catalog.GetTable(table));
      ClearBookmark(session.warehouse.store(), transaction, table);
      ClearOffsets(session.warehouse.store(), transaction, table);
      transaction.Change(DropTable{table});
    }
    transaction.Change(DropDatabase{name});
    CommitDrops(session, transaction, dropped);
    return session.Report("Dropped the database " + name);
  }
}

}  // namespace forage
