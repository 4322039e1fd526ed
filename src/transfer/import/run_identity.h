#pragma once

#include "commit/transaction.h"
#include "transfer/import/import.h"

namespace forage {

// How the import's transaction names itself, and how a rerun of the same request is recognised.
Transaction::Options TransactionOptionsFor(const ImportRequest& request);

}  // namespace forage
