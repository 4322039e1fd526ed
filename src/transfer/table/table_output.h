#pragma once

#include <memory>

#include "connectors/interface/connector.h"
#include "transfer/table/import_request.h"

// A table of the warehouse as an output.

namespace forage {

const OptionGroups& TableOutputOptions();

// The words that --format takes, and what one of them means. An empty one chooses none.
std::vector<std::string> ImportFormatNames();
void ChooseImportFormat(std::string_view name, ImportShape& shape);

// The address is [DATABASE.]TABLE, or with `is_database` a database's name.
std::unique_ptr<Output> OpenTableOutput(const Endpoint& endpoint, bool is_database);

// The transfer supplies the request's increment, once key and progress.
std::unique_ptr<Output> NewTableOutput(ImportRequest request);

}  // namespace forage
