#pragma once

#include "formats/read/file_reader.h"

// The formats that keep one row on each line.
namespace forage {

class LineDecoder;
class StoredColumns;

// The decoder of the layout's SerDe. It adds to `columns` the builders that the decoder fills.
std::unique_ptr<LineDecoder> NewLineDecoder(const FileRead& read, StoredColumns& columns);

bool CanSplitLines(const FileLayout& layout, const Path& path);

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenLineReader(const InputFile& file, const FileRead& read);

std::int64_t EstimateLines(const InputFile& file, const FileRead& read);

}  // namespace forage
