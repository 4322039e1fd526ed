#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "connectors/mysql/connection.h"

namespace forage::mysql {

// As Connection::Query(), for a result that need not fit in memory.
void ForEachRow(Connection& connection, const std::string& sql,
                const std::function<void(std::span<const std::string_view>)>& take);

}  // namespace forage::mysql
