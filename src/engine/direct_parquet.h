#pragma once

#include <optional>
#include <string>

#include "hiveql/analysis/translator.h"
#include "warehouse/table_scan.h"

namespace forage::engine {

// A SELECT that gives the scan's relation through DuckDB's own Parquet reader, which is faster than
// ours and skips row groups. Nothing unless every footer shows that the two would agree.
// Its timestamps are narrow where hiveql::MayBeNarrow() holds.
std::optional<std::string> DirectParquetSelect(const hiveql::QueryScan& scan,
                                               const std::vector<ScanFile>& files,
                                               const FileSystem& file_system);

// The same relation with no narrow timestamp.
std::string WidenedSelect(const hiveql::QueryScan& scan, const std::string& direct_select);

// A partition's value as a column of this type shows it.
std::optional<std::string> PartitionValueText(const std::string& stored, const HiveType& type);

}  // namespace forage::engine
