#pragma once

#include "transfer/sync/log_batches.h"

namespace forage {

// Commits the batch's changes and the state that follows from them, in one transaction. The tables
// whose columns an earlier batch has changed get those. `state` changes only if it succeeds.
Report CommitLogBatch(const SyncContext& context, const LogBatch& batch, SyncState& state);

}  // namespace forage
