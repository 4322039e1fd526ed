#pragma once

#include "warehouse/table_store.h"

namespace forage {

inline constexpr std::string_view kOutputCodecSetting =
    "mapreduce.output.fileoutputformat.compress.codec";

// Hive's own kind of table: a folder of data files, or one for each partition.
const TableStore& NativeStore();

}  // namespace forage
