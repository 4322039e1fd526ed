#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/cancellation.h"
#include "base/deadline.h"
#include "base/settings.h"
#include "engine/callback_failures.h"
#include "engine/clock.h"
#include "engine/duckdb_api.h"
#include "engine/duckdb_instance.h"
#include "engine/query_stopper.h"
#include "engine/relation.h"
#include "types/stream.h"

namespace forage {
struct DirectRead;
}

namespace forage::engine {

// A failure of DuckDB's own, rather than of a kernel or a reader.
class DuckDbError : public Error {
 public:
  using Error::Error;
};

class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

// One query's use of an empty DuckDB. It registers the kernels that its SQL calls.
class DuckDb {
 public:
  struct Options {
    std::size_t threads = 1;
    bool keeps_order = true;
    bool may_spill = false;
    bool reads_relations_once = false;  // It makes no second scan of what the SQL names once.
    std::optional<Deadline> deadline;
  };

  DuckDb(const Settings& settings, QueryClock clock, const Options& options);
  ~DuckDb();
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;

  // Returns the SELECT that `name` stands for.
  std::string DefineRelation(const std::string& name, Relation relation);
  // `read` must outlive this.
  void DefineFilter(const DirectRead& read);
  void DefineRowCounter(const std::string& name, std::function<void(std::int64_t rows)> count);
  void DefineView(const std::string& name, const std::string& select);

  // `select` has the schema's columns, by position.
  void Prepare(const std::string& select, Schema schema);
  // Runs the prepared query from its start, up to its first rows.
  void Start();
  // Up to about `rows_max` more rows, in a few megabytes; null at the end. Threads may share it.
  Batch Next(std::int64_t rows_max);
  Batch All();

  std::string Plan(const std::string& select);

 private:
  void PrepareStatement(const std::string& sql);
  OwnedChunk Fetch();
  void SetInterruptible(duckdb_connection connection);
  void Interrupt();
  Batch Collect(std::int64_t rows_max, std::size_t bytes_max);
  [[noreturn]] void Fail(const char* message);

  QueryClock clock_;
  CallbackFailures failures_;
  std::mutex interrupt_mutex_;
  duckdb_connection interruptible_ = nullptr;  // The connection, while it is open.
  QueryStopper stopper_;                       // Kernels use it until the instance is given back.
  std::unique_ptr<DuckDbInstance> instance_;
  Owned<duckdb_prepared_statement, duckdb_destroy_prepare> statement_;
  std::set<std::string> kernel_names_;
  Schema schema_;
  std::mutex result_mutex_;
  duckdb_result result_ = {};
  bool ended_ = false;
  bool has_failed_ = false;
};

}  // namespace forage::engine
