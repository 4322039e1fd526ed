#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/settings.h"
#include "catalog/catalog.h"
#include "hiveql/analysis/translator.h"
#include "storage/file_system.h"
#include "types/stream.h"

namespace forage {

struct ScriptContext;

enum class RowOrder {
  // One split, in the order of the query's sort or else of the tables' files. For printing.
  kKept,
  // Several splits when the tables are large, unless the query sorts. For writing.
  kAny,
};

// Runs translated HiveQL on DuckDB. It never writes a table, and keeps nothing between queries.
// current_timestamp is the time of the call that starts a query.
class Engine {
 public:
  // The file system and the catalog must outlive it and its results. They are a ReadSnapshot's,
  // unless a Transaction holds the tables.
  Engine(Settings settings, FileSystem& files, Catalog& catalog);

  // Without this, a query with TRANSFORM, MAP or REDUCE is refused. Never call it for a query
  // that a dashboard's viewer causes.
  void AllowScripts(ScriptContext context);

  // The catalog is used only during this call. A failure throws here or from a reader, and Ctrl-C
  // throws Cancelled.
  // At the deadline the work stops, and they throw TimedOut.
  // No row comes from a damaged file, or holds U+FFFD in place of a table's bytes.
  // The rows end only once each script that has started has ended well.
  std::unique_ptr<Source> Run(const hiveql::TranslatedQuery& query, RowOrder order,
                              std::optional<Deadline> deadline = std::nullopt) const;

  // The same, for rows that are only shown. They may hold U+FFFD, and a large Parquet table is
  // checked for damage only if the result is large too, as that pass could take longer than the
  // query.
  std::unique_ptr<Source> RunForDisplay(const hiveql::TranslatedQuery& query,
                                        std::optional<Deadline> deadline = std::nullopt) const;

  // Lines: the tables, partitions and files to be read, then DuckDB's plan.
  std::vector<std::string> Explain(const hiveql::TranslatedQuery& query) const;

  // The scan's partitions that pass its predicate, in the catalog's order.
  std::vector<Partition> MatchingPartitions(const hiveql::QueryScan& scan) const;

 private:
  Settings settings_;
  FileSystem* files_;
  Catalog* catalog_;
  std::shared_ptr<const ScriptContext> scripts_;
};

// Computes expressions over batches of `input`. Safe from several threads at once.
class Calculator {
 public:
  // current_timestamp is `now_millis`, since 1970 in UTC, or else the time of this call.
  Calculator(const Settings& settings, Schema input,
             const std::vector<hiveql::TranslatedExpression>& expressions,
             std::optional<std::int64_t> now_millis = std::nullopt);
  ~Calculator();

  // A column for each expression, with the batch's rows in their order.
  Batch Compute(const Batch& batch) const;
  // For expressions that use no column: one row.
  Batch ComputeOnce() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace forage
