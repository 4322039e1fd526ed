#pragma once

#include <memory>

#include "warehouse/table_store.h"

namespace forage {

// The write of an UPDATE, DELETE or MERGE to a table of Hive's folders. It replaces each file that
// loses rows by a copy of the others. Open it before the query starts, because it stops the commit
// if a file has changed since.
std::unique_ptr<StoreWrite> OpenRowChanges(const StoreContext& context, Transaction& transaction,
                                           TableWrite write);

}  // namespace forage
