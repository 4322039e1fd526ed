#pragma once

#include <vector>

#include "session/state.h"

namespace forage {

// For LOAD DATA into a table that has a CLUSTERED BY. Where the files are not in its buckets, this
// plans to write their rows into those, with all else that the statement changes, and returns true.
// Otherwise the caller puts the files in as they are, and this has set the buckets that the table
// and `target` then truly have.
bool LoadIntoBuckets(const SessionState& session, Transaction& transaction,
                     const hiveql::LoadData& load, const std::vector<FileInfo>& sources,
                     Table& table, Partition& target);

}  // namespace forage
