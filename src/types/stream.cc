#include "types/stream.h"

#include "base/text.h"

namespace forage {

std::string RowPlace(std::int64_t row_number, std::string_view column) {
  std::vector<std::string> parts;
  if (row_number != kUnnumberedRow) parts.push_back("row " + WithThousands(row_number));
  if (!column.empty()) parts.push_back(std::string("column ").append(column));
  return Join(parts, ", ");
}

}  // namespace forage
