#pragma once

#include <string>

#include "catalog/table.h"

namespace forage {

// TableName::Parse(), failing as wrong usage.
TableName TableArgument(const std::string& text);

// The name of a database, where the command's other end is one.
std::string DatabaseArgument(const std::string& text);

}  // namespace forage
