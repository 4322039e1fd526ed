#pragma once

#include "formats/format_table.h"
#include "formats/read/line_decoder.h"

// Lines that a regular expression splits into columns, as Hive's RegexSerDe reads them.
namespace forage {

extern const FormatSpec kRegexSpec;

std::unique_ptr<LineDecoder> NewRegexDecoder(const FileRead& read, ColumnPositions positions);

}  // namespace forage
