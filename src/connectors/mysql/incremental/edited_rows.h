#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "connectors/interface/seen_rows.h"
#include "types/stream.h"

namespace forage::mysql {

// In a table with no key, a row is known by all its values, and an edit makes it look new. Where
// one row had an integer position to itself, an unknown row at that position is held back to the
// end: if the old row has gone by then, it is that row. Safe from any thread.
class EditedRows {
 public:
  explicit EditedRows(const SeenRows& window);

  // Whether it holds the row back.
  bool Hold(const SeenRow& seen, const Batch& batch, std::int64_t row);
  // Once all rows are read: the held rows that are new.
  std::vector<Batch> Release();
  std::int64_t count() const { return count_; }

 private:
  struct Place {
    const SeenRow* old_row;  // Null if several had the position.
    Batch held;
  };

  std::mutex mutex_;
  std::map<std::pair<std::uint32_t, std::int64_t>, Place> places_;
  std::int64_t count_ = 0;
};

}  // namespace forage::mysql
