#pragma once

#include <memory>

#include "transfer/sync/apply/indexed_table.h"
#include "transfer/sync/apply/pending_changes.h"

namespace forage {

// The same changes, in which each partial row has taken what it lacks from the version that it
// replaces. That is a row of the table, or an earlier change. Call it within Search().
std::unique_ptr<PendingChanges> WithWholeRows(const PendingChanges& changes, IndexedTable& table);

}  // namespace forage
