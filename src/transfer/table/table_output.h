#pragma once

#include <memory>

#include "connectors/interface/connector.h"
#include "transfer/table/import_request.h"

// A table of the warehouse as an output.

namespace forage {

const OptionGroups& TableOutputOptions();

// The address is [DATABASE.]TABLE, or with `is_database` a database's name.
std::unique_ptr<Output> OpenTableOutput(const Endpoint& endpoint, bool is_database);

// The transfer supplies the request's increment, once key and progress.
std::unique_ptr<Output> NewTableOutput(ImportRequest request);

}  // namespace forage
