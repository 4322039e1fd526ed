#pragma once

#include "formats/read/file_reader.h"

namespace forage {

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenParquetReader(const InputFile& file, const FileRead& read);

std::int64_t CountParquetRows(const InputFile& file);

}  // namespace forage
