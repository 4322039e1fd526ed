#include "session/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "session/queries.h"

namespace forage {

SessionState::SessionState(Warehouse& its_warehouse, SessionOutput& its_output)
    : warehouse(its_warehouse),
      catalog(warehouse.catalog()),
      files(warehouse.files()),
      output(its_output),
      temporary_tables(warehouse),
      settings(warehouse.settings()) {}

TableName SessionState::Qualify(const hiveql::TableReference& reference) const {
  return {reference.database.empty() ? database : reference.database, reference.table};
}

TableName SessionState::Resolve(const TableName& name) const {
  return temporary_tables.Find(name).value_or(name);
}

TableName SessionState::Resolve(const hiveql::TableReference& reference) const {
  return Resolve(Qualify(reference));
}

std::vector<std::string> SessionState::TableNames(const std::string& database_name) const {
  std::set<std::string> names;
  for (const TableName& name : temporary_tables.In(database_name)) names.insert(name.table);
  for (std::string& name : catalog.ListTables(database_name)) names.insert(std::move(name));
  return {names.begin(), names.end()};
}

std::vector<std::string> SessionState::DatabaseNames() const {
  std::vector<std::string> names = catalog.ListDatabases();
  std::erase_if(names, IsTemporaryDatabase);
  return names;
}

Database SessionState::GetDatabase(const hiveql::Name& name) const {
  std::optional<Database> found = catalog.FindDatabase(name.text);
  if (found && !IsTemporaryDatabase(name.text)) return *std::move(found);
  throw ErrorAt(name.position, "there is no database " + Quoted(name.text),
                NearNameHint(name.text, DatabaseNames(), "SHOW DATABASES lists them"));
}

Table SessionState::GetTableOrView(const hiveql::TableReference& reference) const {
  if (std::optional<Table> table = catalog.FindTable(Resolve(reference))) return *std::move(table);
  const TableName name = Qualify(reference);
  GetDatabase({reference.position, name.database});
  const std::string elsewhere = OtherDatabaseHint(*this, name);
  throw ErrorAt(reference.position, "there is no table " + Quoted(name.ToString()),
                !elsewhere.empty() ? elsewhere
                                   : NearNameHint(name.table, TableNames(name.database),
                                                  "SHOW TABLES lists them"));
}

Table SessionState::GetTable(const hiveql::TableReference& reference) const {
  Table table = GetTableOrView(reference);
  CheckMetadataWasRead(table);
  if (table.kind != TableKind::kView) return table;
  throw ErrorAt(reference.position, ShownName(table.name) + " is a view, and this needs a table");
}

Table SessionState::GetPartitionedTable(const hiveql::TableReference& reference) const {
  Table table = GetTable(reference);
  if (!table.partition_columns.empty()) return table;
  if (!table.partitioning.empty()) {
    throw ErrorAt(reference.position,
                  "the partitions of " + ShownName(table.name) + " follow from its rows",
                  "use INSERT or UPDATE");
  }
  throw ErrorAt(reference.position, ShownName(table.name) + " is not a partitioned table");
}

Settings SessionState::EffectiveSettings() const {
  Settings effective = warehouse.settings();
  for (const TableStore* store : TableStores()) {
    store->ApplyScriptSettings(settings.variables().hiveconf, effective);
  }
  return effective;
}

StoreContext SessionState::ForStores() const {
  return {warehouse, EffectiveSettings(), settings.variables().hiveconf,
          [this](std::string_view line) { output.Warn(line); }, output.WantsProgress()};
}

Transaction SessionState::Begin(std::vector<Resource> resources) const {
  std::ranges::sort(resources);
  resources.erase(std::ranges::unique(resources).begin(), resources.end());
  // A statement may fill scratch tables before its own commit.
  const bool is_scratch = std::ranges::all_of(
      resources, [](const Resource& name) { return name.starts_with(kHiddenDatabasePrefix); });
  Transaction::Options options = is_scratch ? Transaction::Options() : commit_options;
  options.description = "forage sql";
  return {warehouse.store(), std::move(resources), std::move(options)};
}

Transaction SessionState::BeginOn(const hiveql::TableReference& reference) const {
  return Begin({TableResource(Resolve(reference))});
}

void SessionState::List(const Listing& listing) const {
  output.List(listing, HiveHeader(listing.columns));
}

std::string SessionState::HiveHeader(const std::vector<std::string>& names) const {
  return settings.IsTrue("hive.cli.print.header") ? Join(names, "\t") + '\n' : "";
}

void SessionState::Report(const std::string& what) const {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - statement_start;
  output.Report(fmt::format("{} ({:.2f} s)", what, time.count()));
}

Path ResolvePath(const hiveql::PathText& path) {
  if (path.text.find("${") != std::string::npos) {
    throw ErrorAt(path.position, "the path " + Quoted(path.text) + " holds an undefined variable",
                  "give it with --hivevar or SET");
  }
  try {
    return path.is_local ? Path::OnMachine(path.text) : Path::Parse(path.text);
  } catch (const Error& error) {
    throw ErrorAt(path.position, error.text().cause, error.text().fix);
  }
}

}  // namespace forage
