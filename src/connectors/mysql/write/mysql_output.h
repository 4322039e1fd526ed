#pragma once

#include <memory>
#include <string>

#include "connectors/interface/output.h"
#include "connectors/mysql/write/write_request.h"

namespace forage::mysql {

// A table, or a database if the address names no table. `mode` is the word of --mode, which then
// decides the request's mode, or empty to leave that to the transfer.
//
// Rows go in the input's order, and each value must fit its column exactly. Text is read as the
// column's type: numbers, "true" and "false" for TINYINT and BIT(1), dates and times; for a binary
// column it is its own bytes.
std::unique_ptr<Output> NewOutput(WriteRequest request, std::string mode = "");

}  // namespace forage::mysql
