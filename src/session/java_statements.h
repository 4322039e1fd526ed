#pragma once

#include <optional>
#include <string>
#include <vector>

#include "session/state.h"

namespace forage {

// Hive's reflect2, the temporary ones, and the permanent ones with their databases.
std::vector<std::string> JavaFunctionNames(const SessionState& session);

// As Hive's DESCRIBE FUNCTION. Nothing if the name means no Java function.
std::optional<std::string> DescribeJavaFunction(const SessionState& session,
                                                const hiveql::Describe& describe);

}  // namespace forage
