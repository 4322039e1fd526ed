#pragma once

#include <memory>

#include "formats/parquet/parquet_by_id.h"
#include "iceberg/format/file_io.h"

namespace forage::iceberg {

// Refuses a file of rows or of deletes that is not Parquet.
void CheckIsParquet(const DataFile& file);

// A file's rows with no delete applied. `read` needs only its range and its flag, and the schema
// has a column for each field. Every Error names the file.
std::unique_ptr<PositionedReader> OpenFileRows(const FileIo& io, const DataFile& file,
                                               const Schema& schema, ReadById by_id,
                                               const std::string& timezone, FileRead read = {});

}  // namespace forage::iceberg
