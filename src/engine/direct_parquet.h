#pragma once

#include <optional>
#include <string>

#include "engine/pinned_files.h"
#include "hiveql/analysis/translator.h"
#include "warehouse/table_scan.h"

namespace forage::engine {

// Whether all the files are Parquet and lie on this machine, as DirectParquetSelect() needs.
bool AreLocalParquet(const std::vector<ScanFile>& files, const FileSystem& file_system);

// A SELECT that gives the scan's relation through DuckDB's own Parquet reader, which is faster than
// ours and skips row groups. Nothing unless every footer shows that the two would agree.
// Its timestamps are narrow where hiveql::MayBeNarrow() holds.
std::optional<std::string> DirectParquetSelect(const hiveql::QueryScan& scan,
                                               const std::vector<ScanFile>& files,
                                               PinnedFiles& pins);

// The same relation with no narrow timestamp.
std::string WidenedSelect(const hiveql::QueryScan& scan, const std::string& direct_select);

// A partition's value as a column of this type shows it.
std::optional<std::string> PartitionValueText(const std::string& stored, const HiveType& type);

}  // namespace forage::engine
