#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "session/output.h"

namespace forage {

// Rows that Hive prints with only tabs between their values.
Listing PlainListing(std::vector<std::string> columns, std::vector<std::vector<std::string>> rows);
Listing NameListing(std::string column, const std::vector<std::string>& names);
// A row for each line of the text.
Listing DocumentListing(std::string column, const std::string& text);

// With spaces, to the width of Hive's listings.
std::string PaddedCell(std::string_view text);

}  // namespace forage
