#pragma once

#include <cstdint>
#include <vector>

#include "types/stream.h"

namespace forage {

// An update is two rows, one after the other.
enum class RowKind : std::uint8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

// Changes to one table, in the order in which its source made them.
struct RowChanges {
  Batch rows;  // With the columns and values that a plain read of the table gives.
  std::vector<RowKind> kinds;
  // Empty if every row is whole. Otherwise one for each column, empty or with a 1 for each row of
  // which the log lacks that column. Such a value is NULL in the batch, and has not changed.
  std::vector<std::vector<std::uint8_t>> absent;

  // The rows up to `end_row`, after those of the span before, are of one transaction.
  struct Span {
    std::int64_t end_row = 0;
    std::int64_t commit_micros = 0;  // Since 1970, UTC.
    std::string position;            // For people: a GTID, or a file and an offset.
  };
  std::vector<Span> spans;
};

}  // namespace forage
