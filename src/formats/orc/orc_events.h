#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "formats/read/file_reader.h"
#include "types/row_filter.h"

// In the ORC files of a transactional table, each row is an event that inserts or deletes one of
// the table's rows.
namespace forage {

// Of some rows that follow each other. The spans are empty for a file of plain rows.
struct OrcEvents {
  std::int64_t first_position = 0;  // In the file.
  std::span<const std::int64_t> operations;
  std::span<const std::int64_t> current_writes;  // The writes that made the events.
  // These three identify the table's row.
  std::span<const std::int64_t> original_writes;
  std::span<const std::int64_t> buckets;
  std::span<const std::int64_t> row_ids;
};

struct OrcRowChoice {
  bool needs_row_ids = false;  // Otherwise the last three spans are empty.
  // Sets the marks of unwanted rows to 0.
  std::function<void(const OrcEvents& events, RowMask& marks)> choose;
};

// The table's columns of the chosen rows, from a file of events or of plain rows. The file and
// `read` must outlive the reader.
std::unique_ptr<BatchReader> OpenOrcEventReader(const InputFile& file, const FileRead& read,
                                                OrcRowChoice choice);

}  // namespace forage
