#pragma once

#include <string>
#include <vector>

#include "warehouse/table_scan.h"

// Checks that keep a fault in a table's files from reaching a query's target.
namespace forage::engine {

// DuckDB reads local Parquet files itself, and knows nothing of their checksums. This checks all
// of them but the columns that have none of these names.
void CheckParquetFiles(const std::vector<ScanFile>& files, const std::vector<std::string>& columns,
                       FileSystem& file_system);

// Throws if the batch holds U+FFFD. `repair` is a scan's note of the text that it read as that.
void RefuseRepairedText(const arrow::RecordBatch& batch, const std::string& repair);

}  // namespace forage::engine
