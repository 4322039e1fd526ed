#pragma once

#include "connectors/interface/change_log.h"
#include "transfer/sync/apply/batch_spool.h"

namespace forage {

// What the parts of one running sync share. The warehouse is that of one thread.
struct SyncContext {
  Warehouse& warehouse;
  ChangeLog& log;
  SpoolBudget& budget;
};

}  // namespace forage
