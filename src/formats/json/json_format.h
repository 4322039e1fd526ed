#pragma once

#include "formats/format_table.h"
#include "formats/read/line_decoder.h"

// One JSON object on each line, as OpenX's SerDe and Hive's own read and write it.
namespace forage {

extern const FormatSpec kOpenXJsonSpec;
extern const FormatSpec kHCatalogJsonSpec;

std::unique_ptr<LineDecoder> NewJsonDecoder(const FileRead& read, ColumnPositions positions);

}  // namespace forage
