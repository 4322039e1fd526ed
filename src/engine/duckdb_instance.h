#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/duckdb_api.h"
#include "engine/spill_folder.h"

namespace forage::engine {

using OwnedStatement = Owned<duckdb_prepared_statement, duckdb_destroy_prepare>;

// An empty DuckDB in memory, lent to one query at a time, because opening one takes as long as
// thirty small queries. The query registers its functions in a transaction, whose rollback
// removes them.
class DuckDbInstance {
 public:
  struct Configuration {
    std::size_t threads = 1;
    bool keeps_order = true;
    bool reads_relations_once = false;
    std::int64_t memory_bytes = 0;
    std::optional<std::size_t> result_buffer_bytes;  // Not counting the bytes of long strings.
    std::optional<std::filesystem::path> spill_parent;
  };

  // An idle one, or else a new one. Safe from any thread.
  static std::unique_ptr<DuckDbInstance> Borrow(const Configuration& configuration);
  // Ends the query, and keeps the instance if it is sound and small. Nothing of the query runs
  // after this. An instance whose query failed is simply destroyed.
  static void GiveBack(std::unique_ptr<DuckDbInstance> instance, bool has_unread_rows);
  // Removes the idle instances' spill folders, once the process has run its last query.
  static void RetireIdle();

  duckdb_connection connection() const { return connection_.get(); }
  // The same connection, on which functions may now be registered.
  duckdb_connection ForRegistering();

 private:
  using Values = std::map<std::string, std::string>;

  explicit DuckDbInstance(const Configuration& configuration);
  // False if its spill folder is in another place, or has been removed.
  bool Suits(const Configuration& configuration) const;
  // DuckDB's settings. It makes the spill folder, if there is none yet.
  Values ValuesFor(const Configuration& configuration);
  // These return false if DuckDB refuses.
  bool Set(const Values& values);
  bool Run(const std::string& sql);
  bool Run(const char* sql, OwnedStatement& prepared);

  std::optional<SpillFolder> spill_folder_;
  Owned<duckdb_database, duckdb_close> database_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
  OwnedStatement begin_;
  OwnedStatement rollback_;
  bool is_in_transaction_ = false;
  Values values_;
  std::int64_t resident_bytes_at_start_ = 0;
};

}  // namespace forage::engine
