#pragma once

#include "commit/transaction.h"
#include "transfer/table/import_request.h"

namespace forage {

// How the import's transaction names itself, and how a rerun of the same request is recognised.
Transaction::Options TransactionOptionsFor(const InputFacts& input, const ImportRequest& request);

}  // namespace forage
