#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hiveql/analysis/change_query.h"
#include "types/column_view.h"
#include "warehouse/table_store.h"

namespace forage {

struct ChangeCounts {
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t inserted = 0;

  std::int64_t Total() const { return updated + deleted + inserted; }
};

// Takes the rows of a ChangeQuery. It passes new rows on to the table's write at once, and gathers
// the old ones' positions, which take a few bits each.
class ChangeSink : public Sink {
 public:
  // All three must outlive it.
  ChangeSink(const hiveql::ChangeRows& change, const hiveql::ChangeQuery& query, StoreWrite& write);

  // Its writers refuse a second source row for one row of the table.
  std::unique_ptr<BatchWriter> NewWriter() override;

  // After the last batch: has the write remove the old rows.
  ChangeCounts Finish();

 private:
  struct FileChanges {
    RowSet matched;
    std::vector<RowSet> by_action;
  };

  // Returns the new rows, or null if there are none.
  Batch Take(const Batch& batch);
  Error MatchedTwice(const std::vector<ColumnView>& columns, std::int64_t row) const;

  const hiveql::ChangeRows& change_;
  const hiveql::ChangeQuery& query_;
  StoreWrite& write_;
  std::vector<std::size_t> value_columns_;
  std::mutex mutex_;
  std::map<std::string, FileChanges, std::less<>> files_;
  ChangeCounts counts_;
};

}  // namespace forage
