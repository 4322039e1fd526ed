#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "formats/storage_format.h"
#include "storage/file_system.h"
#include "types/stream.h"

namespace forage {

struct BoundsFilter;

// What a table or a partition declares about its files.
struct FileLayout {
  StorageFormat format;
  Properties properties;  // As EffectiveProperties() gives them.
  Schema columns;
  std::string timezone;  // Where instants become wall-clock times. Empty for the machine's.
};

// A column as the table declares it today, which may differ from the layout's at that position.
struct WantedColumn {
  std::size_t position = 0;
  Column column;
  // What the layout called it, if it was renamed since.
  std::string former_name;
};

// The lines, row groups or stripes that start in a range of a file's bytes.
struct FileRead {
  std::shared_ptr<const FileLayout> layout;
  Path path;
  std::vector<WantedColumn> columns;
  std::int64_t begin_byte = 0;
  std::int64_t end_byte = std::numeric_limits<std::int64_t>::max();
  // If not null, set once a string is read that is not UTF-8.
  std::atomic<bool>* met_invalid_text = nullptr;
  // If not null, a reader may leave out the groups of rows that fail it.
  const BoundsFilter* filter = nullptr;
};

// False for a file that lies among a table's files but holds no rows, such as an LZO index.
bool HoldsRows(const FileInfo& file);

// False when the file can only be read from its start.
bool CanSplit(const FileLayout& layout, const Path& path);

// Batches of the wanted columns. Every Error names the file.
std::unique_ptr<BatchReader> OpenFileReader(FileSystem& files, const FileRead& read);

// Of the whole file. Exact for Parquet and ORC.
std::int64_t EstimateRows(FileSystem& files, const FileRead& read);

}  // namespace forage
