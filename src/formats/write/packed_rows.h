#pragma once

#include <memory>
#include <string_view>

#include "formats/hive_release.h"
#include "formats/row_encoder.h"
#include "types/column_builder.h"

// Rows as plain bytes, in which they wait until their partition has enough for a row group.
// They never outlive the process.
namespace forage {

// How a format stores dates and times, which decides those that it cannot hold.
struct StoredTimes {
  // The zone in which wall-clock times become instants. Empty if they are stored as they are.
  std::string_view instant_zone;
  std::optional<HiveRelease> release;
  bool has_hybrid_calendar = false;
  // If not null, it throws for a timestamp before 1970 that the format cannot hold.
  void (*check_timestamp)(const ColumnView& column, std::int64_t row) = nullptr;
};

// It refuses the values that the format cannot hold, while their row number is still known.
std::unique_ptr<RowEncoder> NewRowPacker(const Schema& schema, const StoredTimes& times);

void PackValue(const ColumnView& column, std::int64_t row, ByteBuffer& out);

// Returns the number of rows appended.
std::int64_t UnpackRows(std::string_view packed, BatchBuilder& batch);

}  // namespace forage
