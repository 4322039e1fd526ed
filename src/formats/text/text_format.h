#pragma once

#include "formats/format_table.h"
#include "formats/read/line_decoder.h"

// Delimited text, as Hive's LazySimpleSerDe reads and writes it.
namespace forage {

inline constexpr std::string_view kLazySimpleSerde =
    "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";

extern const FormatSpec kTextSpec;
// The same values, between delimiters of several characters.
extern const FormatSpec kMultiDelimitSpec;

std::unique_ptr<LineDecoder> NewDelimitedDecoder(const FileRead& read, ColumnPositions positions);

}  // namespace forage
