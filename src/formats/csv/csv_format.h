#pragma once

#include "formats/format_table.h"
#include "formats/read/line_decoder.h"

// CSV, as Hive's OpenCSVSerde reads and writes it.
namespace forage {

extern const FormatSpec kOpenCsvSpec;

std::unique_ptr<LineDecoder> NewCsvDecoder(const FileRead& read, ColumnPositions positions);
std::unique_ptr<RowEncoder> NewCsvEncoder(const Schema& schema, const Properties& properties,
                                          const EncoderOptions& options);

}  // namespace forage
