#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/records/delimited_cells.h"
#include "formats/records/text_window.h"

namespace forage {

// The row that the window starts with, without its line end, which is skipped too. Nothing at the
// end.
std::optional<std::string_view> TakeRow(TextWindow& window, const Dialect& dialect);

// The first rows that are not blank, as far as the window holds them whole. It skips none.
std::vector<std::string_view> PeekRows(const TextWindow& window, const Dialect& dialect,
                                       std::size_t rows_max);

}  // namespace forage
