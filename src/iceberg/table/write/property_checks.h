#pragma once

#include <string>

namespace forage::iceberg {

// Refuses a value of a table's property that forage would misread, or that would stop the table's
// next write. Other engines' properties pass.
void CheckProperty(const std::string& name, const std::string& value);

}  // namespace forage::iceberg
