#include "session/listing.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace forage {

Listing PlainListing(std::vector<std::string> columns, std::vector<std::vector<std::string>> rows) {
  Listing listing = {.columns = std::move(columns), .rows = std::move(rows)};
  for (const auto& row : listing.rows) listing.hive_text += Join(row, "\t") + '\n';
  return listing;
}

Listing NameListing(std::string column, const std::vector<std::string>& names) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(names.size());
  for (const std::string& name : names) rows.push_back({name});
  return PlainListing({std::move(column)}, std::move(rows));
}

Listing DocumentListing(std::string column, const std::string& text) {
  std::vector<std::string> lines = Split(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  Listing listing = NameListing(std::move(column), lines);
  listing.is_document = true;
  return listing;
}

std::string PaddedCell(std::string_view text) {
  constexpr std::size_t kWidth = 20;
  return std::string(text).append(kWidth - std::min(kWidth, CountCharacters(text)), ' ');
}

}  // namespace forage
