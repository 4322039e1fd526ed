#pragma once

#include <string>
#include <vector>

#include "formats/records/delimited_cells.h"
#include "formats/records/record_splitter.h"

namespace forage {

// What the first rows of a delimited text have shown.
struct RowLayout {
  Dialect dialect;
  std::vector<std::string> keys;
  std::vector<std::string> field_names;  // As the keys, but empty for unnamed columns.
  bool has_usual_width = false;          // It is the width of most rows, and not of the first.
};

// The options must outlive the parser.
ChunkParser NewDelimitedParser(RowLayout layout, const RecordOptions& options);

}  // namespace forage
