#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/batch_cache.h"
#include "engine/duck_db.h"
#include "engine/pinned_files.h"
#include "hiveql/analysis/translator.h"
#include "warehouse/table_store.h"

namespace forage::engine {

// Opening a file takes about as long as reading this many bytes of it.
inline constexpr std::int64_t kFileReadCost = 32 << 10;

// One table that a query reads, through forage's reader or directly through DuckDB's.
class QueryInput {
 public:
  // A scan that reads it.
  struct Use {
    std::string relation;
    std::vector<std::string> key_tables;  // Those whose keys have pruned it, for EXPLAIN.
  };

  // Lists the files. The settings and the file system must outlive it.
  QueryInput(const Settings& settings, FileSystem& files, Catalog& catalog, hiveql::QueryScan scan,
             std::vector<Partition> partitions);

  const Table& table() const { return scan_.table; }
  StoreScan& rows() const { return *rows_; }
  // About the bytes that are read, with kFileReadCost for each file.
  std::int64_t ReadCost() const;
  const std::vector<Use>& uses() const { return uses_; }
  void AddUse(Use use) { uses_.push_back(std::move(use)); }
  // From now on forage's reader decodes its files once, if the table seems to fit in the room.
  void KeepBatches(const std::shared_ptr<CacheRoom>& room);
  std::size_t column_count() const { return schema_.size(); }

  // Checks its Parquet files for damage, once, unless they are larger than this.
  void CheckParquet(std::int64_t bytes_max);

  void ChooseReader(bool may_read_directly);
  bool IsReadDirectly() const { return direct_select_.has_value(); }
  // Whether the chosen reader can give all its timestamps in DuckDB's own type.
  bool MayBeNarrow() const;
  // Makes the relation of each use, with the chosen reader. This must outlive `duckdb`.
  void DefineIn(DuckDb& duckdb, bool is_narrow, bool has_other_inputs);

  // DuckDB's message, with the files under the names that the user knows.
  std::string WithOwnNames(std::string message) const;
  // A line for EXPLAIN.
  std::string Description(const Use& use) const;

 private:
  const Settings& settings_;
  FileSystem& files_;
  hiveql::QueryScan scan_;
  std::unique_ptr<StoreScan> rows_;
  Schema schema_;                          // Under the names that the SQL uses.
  std::vector<std::string> column_names_;  // The table's own.
  std::vector<Use> uses_;
  std::unique_ptr<BatchCache> cache_;
  bool is_checked_ = false;

  // If DuckDB reads the files itself, the SQL is set, and one of the other two.
  std::optional<std::string> direct_select_;
  std::unique_ptr<PinnedFiles> pins_;
  const DirectRead* direct_read_ = nullptr;
};

// A line for each scan, in their order.
std::vector<std::string> DescribeInputs(const std::vector<QueryInput>& inputs);

}  // namespace forage::engine
