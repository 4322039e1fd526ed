#pragma once

#include <cstdint>
#include <map>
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
#include "engine/memory/memory_guard.h"
#include "engine/memory/query_memory.h"
#include "engine/query_stopper.h"
#include "engine/relation.h"
#include "engine/vectors.h"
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

// One query's use of an empty DuckDB. It registers the kernels that its SQL calls.
class DuckDb {
 public:
  struct Options {
    std::size_t threads = 1;
    bool keeps_order = true;
    bool may_spill = false;
    bool reads_relations_once = false;  // It makes no second scan of what the SQL names once.
    std::optional<Deadline> deadline;
    // What its operators may store. With this, the whole process is held to memory_limit too.
    std::optional<std::int64_t> memory_bytes;
    // For results that wait to be fetched. DuckDB counts 16 bytes for a string of any length.
    std::optional<std::size_t> result_buffer_bytes;
    bool paces_relations = false;  // It reads them in small batches if the rows take much memory.
  };

  DuckDb(const Settings& settings, QueryClock clock, const Options& options);
  ~DuckDb();
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;

  // The SQL reads a relation or a view as "FROM name", with no alias. This returns the SELECT that
  // `name` stands for.
  std::string DefineRelation(const std::string& name, Relation relation);
  // `read` must outlive this.
  void DefineFilter(const DirectRead& read);
  void DefineRowCounter(const std::string& name, std::function<void(std::int64_t rows)> count);
  void DefineView(const std::string& name, const std::string& select);

  // `select` has the schema's columns, by position.
  void Prepare(const std::string& select, Schema schema);
  // Runs the prepared query from its start, up to its first rows.
  void Start();
  // The size of the first rows, which DuckDB gives together. It is 0 if they are few.
  std::size_t FirstChunkBytes();
  // Up to about `rows_max` more rows, in a few megabytes; null at the end. Threads may share it.
  Batch Next(std::int64_t rows_max);
  Batch All();

  std::string Plan(const std::string& select);

 private:
  struct Chunk {
    OwnedChunk owner;
    std::size_t row_count;
    std::vector<VectorReader> vectors;
  };

  // Writes the views into the SQL, and registers the kernels that it then calls.
  std::string WithDefinitions(const std::string& select);
  void PrepareStatement(const std::string& sql);
  // Makes `chunk_` one that has rows left, unless the result has ended. It needs `result_mutex_`.
  bool Fetch();
  // The next rows, of a few megabytes at most, and their chunk. That is null at the end.
  std::pair<std::shared_ptr<const Chunk>, RowRange> TakeRows();
  void SetInterruptible(duckdb_connection connection);
  void Interrupt();
  Batch Collect(std::int64_t rows_max, std::size_t bytes_max);
  [[noreturn]] void Fail(const char* message);

  OutOfMemoryError out_of_memory_;
  bool paces_relations_;
  QueryClock clock_;
  CallbackFailures failures_;
  std::mutex interrupt_mutex_;
  duckdb_connection interruptible_ = nullptr;  // The connection, while it is open.
  QueryStopper stopper_;                       // Kernels use it until the instance is given back.
  MemoryGuard guard_;
  std::unique_ptr<DuckDbInstance> instance_;
  OwnedStatement statement_;
  std::map<std::string, std::string, std::less<>> views_;
  std::set<std::string> kernel_names_;
  Schema schema_;
  std::mutex result_mutex_;
  duckdb_result result_ = {};
  std::shared_ptr<const Chunk> chunk_;
  Row next_row_ = 0;
  bool has_started_ = false;
  bool ended_ = true;
  bool has_failed_ = false;
};

}  // namespace forage::engine
