#pragma once

#include <functional>
#include <memory>

#include "formats/write/columnar_writer.h"
#include "iceberg/format/file_io.h"

namespace parquet {
class FileMetaData;
}

namespace forage::iceberg {

// Writes one of a table's Parquet files, with field ids and Iceberg's physical types. Batches have
// the `columns` that StoredColumns() gives for `schema`. All references must outlive the writer.
// `on_close` gets the file's path, rows, size and metrics.
std::unique_ptr<ColumnarWriter> NewParquetFile(const FileIo& io, const Path& path,
                                               const TableSchema& schema, const Schema& columns,
                                               const Properties& table_properties,
                                               std::function<void(DataFile)> on_close);

// Of the top-level columns, from the footer, and as the table's write.metadata.metrics.* properties
// allow. NaNs are not counted.
std::vector<ColumnMetrics> MetricsOfFooter(const parquet::FileMetaData& footer,
                                           const TableSchema& schema,
                                           const Properties& table_properties);
// Whether such a property may have this value.
bool IsMetricsMode(std::string_view text);

}  // namespace forage::iceberg
