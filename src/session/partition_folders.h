#pragma once

#include <set>
#include <vector>

#include "session/state.h"

// For the statements that take partitions' folders out of a table.
namespace forage {

// Refuses to take, along with the chosen partitions' files, those of one that was not chosen.
void CheckSparesOtherPartitions(const SessionState& session, const Table& table,
                                const std::vector<Partition>& chosen);

// The folders, or the highest of their parents below the table's that would be left empty.
std::set<Path> WithEmptiedParents(FileSystem& files, const Table& table, std::set<Path> folders);

}  // namespace forage
