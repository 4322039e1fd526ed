#pragma once

#include "formats/records/delimited_cells.h"
#include "formats/records/text_window.h"

namespace forage {

// The dialect that the options name, completed from the first rows in the window. Where those rows
// fit two dialects, it throws and names the option that settles it.
Dialect ChooseDialect(const TextWindow& window, RecordFormat format, const RecordOptions& options);

}  // namespace forage
