#pragma once

#include <memory>

#include "commit/missed_commits.h"

namespace forage {

// The catalog with the reader's tables and their partitions as they were when it began. All else,
// such as the list of tables, is as it is now.
std::unique_ptr<Catalog> OpenSnapshotCatalog(Catalog& present, MissedCommits& missed);

}  // namespace forage
