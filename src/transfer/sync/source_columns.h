#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/settings.h"
#include "connectors/mysql/read_request.h"

// A second read of an import's source, for only some of its columns.
namespace forage {

// The same rows with these columns. A query keeps all of its own.
mysql::ReadRequest WithColumns(mysql::ReadRequest request, std::vector<std::string> names);

// Starts the source, and calls `take` on several threads with batches of the `wanted` columns.
void ReadSourceColumns(OutsideSource& source, const Schema& wanted, const Settings& settings,
                       const std::function<void(const Batch&)>& take);

}  // namespace forage
