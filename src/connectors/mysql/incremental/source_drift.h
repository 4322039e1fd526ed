#pragma once

#include <vector>

#include "connectors/mysql/incremental/increment_plan.h"

namespace forage::mysql {

// How the rows that a run read of one shard compare with the bookmark's.
struct ShardTally {
  Position greatest = kNoPosition;
  std::int64_t window_rows = 0;   // In the bookmark.
  std::int64_t missing_rows = 0;  // Those of them that the run did not meet again.
  bool has_new_rows = false;
  bool has_new_old_rows = false;  // A row was new or changed, though not above the bookmark.
};

// Refuses a source whose rows the bookmark would pass over or double, as when its ids have started
// again. The plan's marks must not have moved yet. It brings each shard's rows_below up to date,
// and returns false if the bookmark must stay as it is, for a later run to judge. `edited_rows` are
// the missing rows that EditedRows has found again.
bool CheckSourceFitsBookmark(Connection& connection, const Increment& increment,
                             const std::vector<ShardTally>& tallies, std::int64_t edited_rows,
                             bool was_set_by_hand, IncrementPlan& plan);

}  // namespace forage::mysql
