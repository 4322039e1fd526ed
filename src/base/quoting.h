#pragma once

#include <string>
#include <string_view>

namespace forage {

// `name`, as HiveQL and MySQL quote it.
std::string QuoteName(std::string_view name);
// A string literal of HiveQL.
std::string HiveLiteral(std::string_view text);

// Backslash escapes for line breaks, tabs and their kin, and for the characters of `also`.
std::string BackslashEscaped(std::string_view text, std::string_view also);

}  // namespace forage
