#pragma once

#include <optional>
#include <vector>

#include "base/deadline.h"
#include "engine/query_input.h"

namespace forage::engine {

// The inputs of the query's scans. It leaves out the partitions and files
// that cannot matter, for which it may read the smaller tables. It may narrow the scans' row
// predicates. All but the catalog and the clock must outlive the inputs.
std::vector<QueryInput> OpenInputs(const Settings& settings, FileSystem& files, Catalog& catalog,
                                   const QueryClock& clock, std::optional<Deadline> deadline,
                                   hiveql::TranslatedQuery& query);

}  // namespace forage::engine
