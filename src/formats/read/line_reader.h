#pragma once

#include "formats/read/file_reader.h"

// The formats that keep one row on each line.
namespace forage {

bool CanSplitLines(const FileLayout& layout, const Path& path);

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenLineReader(const InputFile& file, const FileRead& read);

std::int64_t EstimateLines(const InputFile& file, const FileRead& read);

}  // namespace forage
