#pragma once

#include <parquet/schema.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace forage {

// Finds the least and the greatest of a column chunk's values, for its statistics.
class ChunkRange {
 public:
  explicit ChunkRange(const parquet::ColumnDescriptor& column) : column_(column) {}

  // Values in the form of plain_values.h.
  void Add(std::string_view plain);

  // Empty if there were no values but NaN, or if an end is too long for a footer.
  std::optional<std::pair<std::string, std::string>> Finish() &&;

 private:
  template <typename Number>
  void AddNumbers(std::string_view plain);
  void AddBytes(std::string_view plain);

  const parquet::ColumnDescriptor& column_;
  std::optional<std::pair<std::string, std::string>> range_;
};

}  // namespace forage
