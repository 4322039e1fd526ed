#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/clock.h"
#include "engine/duck_db.h"
#include "engine/pinned_files.h"
#include "hiveql/analysis/translator.h"
#include "warehouse/table_store.h"

namespace forage::engine {

// One table that a query reads, through forage's reader or directly through DuckDB's.
class QueryInput {
 public:
  // Lists the files. All but the catalog and the clock must outlive it.
  QueryInput(const Settings& settings, FileSystem& files, Catalog& catalog, const QueryClock& clock,
             const hiveql::QueryScan& scan);

  const StoreScan& rows() const { return *rows_; }
  std::size_t column_count() const { return schema_.size(); }

  // Checks its Parquet files for damage, once, unless they are larger than this.
  void CheckParquet(std::int64_t bytes_max);

  void ChooseReader(bool may_read_directly);
  bool IsReadDirectly() const { return direct_select_.has_value(); }
  // Whether the chosen reader can give all its timestamps in DuckDB's own type.
  bool MayBeNarrow() const;
  // Makes its relation, with the chosen reader. This must outlive `duckdb`.
  void DefineIn(DuckDb& duckdb, bool is_narrow, bool has_other_inputs);

  // DuckDB's message, with the files under the names that the user knows.
  std::string WithOwnNames(std::string message) const;
  // A line for EXPLAIN.
  std::string Description() const;

 private:
  const Settings& settings_;
  FileSystem& files_;
  const hiveql::QueryScan& scan_;
  std::unique_ptr<StoreScan> rows_;
  Schema schema_;                          // Under the names that the SQL uses.
  std::vector<std::string> column_names_;  // The table's own.
  bool is_checked_ = false;

  // If DuckDB reads the files itself, the SQL is set, and one of the other two.
  std::optional<std::string> direct_select_;
  std::unique_ptr<PinnedFiles> pins_;
  const DirectRead* direct_read_ = nullptr;
};

}  // namespace forage::engine
