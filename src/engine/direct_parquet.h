#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/pinned_files.h"
#include "hiveql/analysis/translator.h"
#include "types/column_builder.h"
#include "warehouse/table_scan.h"

namespace parquet {
class ColumnDescriptor;
class FileMetaData;
}  // namespace parquet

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

// The rest is for a store that makes its own DirectRead.

// DuckDB's numbers for a row's file and for its position there, both from 0.
inline constexpr std::string_view kFileIndexColumn = "file_index";
inline constexpr std::string_view kRowNumberColumn = "file_row_number";

// Null if the file is damaged, if DuckDB would misread its path, or if a column hides those two.
std::shared_ptr<parquet::FileMetaData> FooterForDuckDb(const std::string& machine_path);
// Null unless just one top-level field has the name, in any letter case, and that is a plain
// column.
const parquet::ColumnDescriptor* FindOnlyColumn(const parquet::FileMetaData& footer,
                                                std::string_view name);
// Whether DuckDB reads the column as this type, which is no timestamp.
bool HoldsType(const parquet::ColumnDescriptor& stored, const HiveType& type);
// Whether DuckDB's 64-bit timestamps hold the column's stored values exactly.
bool HoldsMicroseconds(const parquet::FileMetaData& footer,
                       const parquet::ColumnDescriptor& stored);

// A column that has one value in each file. It takes the values from the builder, which may hold a
// binary only as NULL.
std::string PerFileSql(ColumnBuilder& values);
// Selects the scan's columns from the files, which it calls `stored`. `values` has the SQL of each
// used column, and `names` each file's INPUT__FILE__NAME.
std::string ReadParquetSql(const hiveql::QueryScan& scan, const std::vector<std::string>& values,
                           const std::vector<std::string>& machine_paths,
                           const std::vector<std::string>& names);

}  // namespace forage::engine
