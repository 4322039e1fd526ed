#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/sql/sql_printers.h"
#include "compat/hadoop/beeline_options.h"

namespace forage {

// Prints a result in one of Beeline's formats.
std::unique_ptr<RowPrinter> NewBeelinePrinter(const BeelineOptions& options,
                                              const std::vector<std::string>& headings);

}  // namespace forage
