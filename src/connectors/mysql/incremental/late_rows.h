#pragma once

#include <vector>

#include "connectors/mysql/incremental/increment_plan.h"

namespace forage::mysql {

struct ReadRow {
  SeenRow seen;
  std::int64_t tag = 0;  // The value of IncrementPlan::tag_sql.
};

// Moves each shard's mark past the rows that were read, which `read` lists. A floor stays
// `lookback` below the greatest value, and below any row that is committed late: one that the
// server has, or has pending, but that the run's snapshot lacked. It leaves the session reading
// uncommitted rows.
void AdvanceMarks(Connection& connection, const ScratchArray<ReadRow>& read,
                  const std::filesystem::path& scratch_folder, IncrementPlan& plan);

}  // namespace forage::mysql
