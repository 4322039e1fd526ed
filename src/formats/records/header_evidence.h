#pragma once

#include <optional>
#include <string>
#include <vector>

namespace forage {

using CellTexts = std::vector<std::string>;

// Why the first row of a file cannot be trusted to be its header, or nothing if it can. A row is
// data until something shows otherwise: it names a column in `known_names`, a word in it stands
// above a column of numbers or dates, or it holds words that usually name columns.
// The rows `below` have as many cells as the first, with NULL as the empty text.
std::optional<std::string> DoubtAboutHeader(const CellTexts& first,
                                            const std::vector<CellTexts>& below,
                                            const std::vector<std::string>& known_names);

}  // namespace forage
