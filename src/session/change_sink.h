#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hiveql/analysis/change_query.h"
#include "session/rows_by_position.h"
#include "types/column_view.h"
#include "types/row_filter.h"
#include "types/writer_pool.h"
#include "warehouse/table_store.h"

namespace forage {

struct ChangeCounts {
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t inserted = 0;

  std::int64_t Total() const { return updated + deleted + inserted; }
};

// Takes the rows of a ChangeQuery. It gathers the old rows' positions, which take a few bits each.
// A whole new row goes on to the table's write at once, and one that keeps old values waits.
class ChangeSink : public Sink {
 public:
  // The arguments must outlive it.
  ChangeSink(const hiveql::ChangeRows& change, const hiveql::ChangeQuery& query, StoreWrite& write,
             const StoreContext& context);

  // Its writers refuse a second source row for one row of the table.
  std::unique_ptr<BatchWriter> NewWriter() override;

  // After the last batch: writes the rows that have waited, and has the write remove the old ones.
  ChangeCounts Finish();

 private:
  struct ActionRows {
    RowSet positions;
    std::optional<std::size_t> waiting;  // Their group in `waiting_`.
  };
  struct FileChanges {
    RowSet matched;
    std::vector<ActionRows> by_action;
  };

  bool WaitsForOldRow(std::size_t action) const;
  // Marks the rows that are new, and need no old value.
  RowMask Note(const std::vector<ColumnView>& columns, std::int64_t rows);
  void NoteChange(const std::vector<ColumnView>& columns, std::int64_t row, std::size_t action,
                  ActionRows& changed);
  Error MatchedTwice(const std::vector<ColumnView>& columns, std::int64_t row) const;
  void CompleteUpdates(const std::string& file, std::size_t action, const ActionRows& changed);

  const hiveql::ChangeRows& change_;
  const hiveql::ChangeQuery& query_;
  StoreWrite& write_;
  const StoreContext& context_;
  WriterPool writers_;
  // Positions in the query's columns: of the new row, and of the values that each action gives.
  std::vector<std::size_t> value_columns_;
  std::vector<std::vector<std::size_t>> given_columns_;
  std::mutex mutex_;  // Guards the three below while rows arrive.
  std::map<std::string, FileChanges, std::less<>> files_;
  RowsByPosition waiting_;
  ChangeCounts counts_;
};

}  // namespace forage
