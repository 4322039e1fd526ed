#pragma once

#include <functional>

#include "transfer/merge/held_table.h"
#include "transfer/merge/source_columns.h"
#include "transfer/table/import_request.h"

namespace forage {

// Reads the source again for the columns that it has gained, and returns what gives the table's old
// rows their values. That is empty if they are all NULL. `source` has the import's columns.
std::function<Batch(const Batch&)> ReadBackfill(const HeldTable& table,
                                                const ImportRequest& request,
                                                const MergeSource& from, const Schema& source,
                                                const std::vector<std::string>& gained);

}  // namespace forage
