#pragma once

#include <optional>
#include <string_view>

#include "formats/read/file_reader.h"
#include "formats/read/timestamp_formats.h"
#include "types/column_builder.h"

namespace forage {

// Reads a JSON string, number or boolean as a column's type. One per thread.
class JsonScalars {
 public:
  enum class Outcome {
    kAppended,
    kNull,    // Nothing was appended, and Hive gives NULL.
    kMisfit,  // Nothing was appended, and Hive fails.
  };

  JsonScalars(const FileLayout& layout, bool is_openx)
      : is_openx_(is_openx), timestamps_(layout), clock_(layout.timezone) {}

  Outcome Append(std::string_view text, ColumnBuilder& column);

 private:
  std::optional<Timestamp> ParseOpenXTimestamp(std::string_view text);

  bool is_openx_;
  TimestampFormats timestamps_;
  LocalClock clock_;
};

}  // namespace forage
