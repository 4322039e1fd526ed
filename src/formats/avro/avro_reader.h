#pragma once

#include "formats/read/file_reader.h"
#include "formats/read/misfits.h"
#include "formats/read/unreadable_columns.h"

namespace forage::avro {

// The file's own columns, with every logical type that Hive has a type for.
Schema SchemaOfFile(const InputFile& file, UnreadableColumns* unreadable);

// For each column, whether it is sure to show the file's values unchanged. The properties are a
// layout's.
std::vector<bool> ColumnsReadAsStored(const InputFile& file, const Schema& columns,
                                      const Properties& properties);

// Exact for a small file. A large one's number is estimated from its first blocks.
std::int64_t CountRecords(const InputFile& file);

// Columns are found by name. The layout's avro.schema.literal supplies aliases and defaults.
std::unique_ptr<BatchReader> OpenFile(const InputFile& file, const FileRead& read, Misfits misfits);

}  // namespace forage::avro
