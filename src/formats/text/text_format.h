#pragma once

#include "formats/format_table.h"
#include "formats/read/line_decoder.h"

// Delimited text, as Hive's LazySimpleSerDe reads and writes it.
namespace forage {

extern const FormatSpec kTextSpec;

std::unique_ptr<LineDecoder> NewDelimitedDecoder(const FileRead& read, ColumnPositions positions);

}  // namespace forage
