#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commit/transaction.h"
#include "engine/engine.h"
#include "hiveql/analysis/macro.h"
#include "hiveql/statements/statement.h"
#include "session/hive_settings.h"
#include "session/output.h"
#include "session/script_progress.h"
#include "session/server.h"
#include "session/temporary_tables.h"
#include "transfer/java_functions.h"
#include "transfer/resources.h"
#include "warehouse/table_store.h"

namespace forage {

// What the statements of one session share.
class SessionState {
 public:
  SessionState(Warehouse& its_warehouse, SessionOutput& its_output);

  // In the current database, unless it names another.
  TableName Qualify(const hiveql::TableReference& reference) const;
  // The name in the catalog: a temporary table hides a permanent one.
  TableName Resolve(const TableName& name) const;
  TableName Resolve(const hiveql::TableReference& reference) const;
  // The temporary tables too. Sorted.
  std::vector<std::string> TableNames(const std::string& database_name) const;
  std::vector<std::string> DatabaseNames() const;

  // These throw an Error that points at the name.
  Database GetDatabase(const hiveql::Name& name) const;
  Table GetTableOrView(const hiveql::TableReference& reference) const;
  Table GetTable(const hiveql::TableReference& reference) const;
  Table GetPartitionedTable(const hiveql::TableReference& reference) const;

  // The warehouse's, with the stores' servers that the script names.
  Settings EffectiveSettings() const;
  StoreContext ForStores() const;

  Transaction Begin(std::vector<Resource> resources) const;
  Transaction BeginOn(const hiveql::TableReference& reference) const;

  void List(const Listing& listing) const;
  std::string HiveHeader(const std::vector<std::string>& names) const;
  // Adds the time that the statement has taken.
  void Report(const std::string& what) const;

  Warehouse& warehouse;
  Catalog& catalog;
  FileSystem& files;
  SessionOutput& output;
  TemporaryTables temporary_tables;
  hiveql::Macros macros;
  HiveSettings settings;
  AddedResources resources{warehouse};
  // It changes even in a query, which may start Java.
  std::unique_ptr<JavaFunctions> java_functions =
      std::make_unique<JavaFunctions>(warehouse, resources, settings.variables().hiveconf);
  std::string database{kDefaultDatabase};
  std::chrono::steady_clock::time_point statement_start;
  std::shared_ptr<const hiveql::Parameters> parameters;
  std::optional<ScriptProgress> progress;
  std::optional<SessionServer> server;  // Without one, forage runs the statements itself.
  Transaction::Options commit_options;  // For the present statement.
  std::map<std::string, int> appends;   // How often the session has run each, by its fingerprint.
  int script_depth = 0;
  bool has_ended = false;
  bool has_ignored_errors = false;
};

Path ResolvePath(const hiveql::PathText& path);

}  // namespace forage
