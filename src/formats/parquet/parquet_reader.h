#pragma once

#include "formats/read/file_reader.h"
#include "formats/read/misfits.h"
#include "formats/read/unreadable_columns.h"

namespace parquet {
class FileMetaData;
class ParquetFileReader;
}  // namespace parquet

namespace forage {

// The file must outlive the reader.
std::unique_ptr<parquet::ParquetFileReader> OpenParquetFile(const InputFile& file);

std::optional<std::string> FooterNote(const parquet::FileMetaData& footer, std::string_view key);

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenParquetReader(const InputFile& file, const FileRead& read,
                                               Misfits misfits = Misfits::kBecomeNull);

// The columns as the file itself declares them.
Schema ParquetSchemaOf(const InputFile& file, UnreadableColumns* unreadable = nullptr);

std::int64_t CountParquetRows(const InputFile& file);

}  // namespace forage
