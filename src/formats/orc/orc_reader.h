#pragma once

#include "formats/read/file_reader.h"
#include "formats/read/misfits.h"
#include "formats/read/unreadable_columns.h"

namespace forage {

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenOrcReader(const InputFile& file, const FileRead& read,
                                           Misfits misfits = Misfits::kBecomeNull);

// The columns as the file itself declares them.
Schema OrcSchemaOf(const InputFile& file, UnreadableColumns* unreadable = nullptr);

std::int64_t CountOrcRows(const InputFile& file);

}  // namespace forage
