#pragma once

#include "formats/format_table.h"

// Parquet files.
namespace forage {

extern const FormatSpec kParquetSpec;

std::unique_ptr<FileMerger> NewParquetMerger(FileSystem& files);

}  // namespace forage
