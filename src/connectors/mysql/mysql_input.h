#pragma once

#include <memory>
#include <optional>

#include "connectors/mysql/read_request.h"

namespace forage::mysql {

// A table, its shards, a query or, if the address names no table, a whole database.
std::unique_ptr<Input> NewInput(ReadRequest request,
                                std::optional<Increment> increment = std::nullopt);

}  // namespace forage::mysql
