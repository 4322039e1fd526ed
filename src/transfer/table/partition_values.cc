#include "transfer/table/partition_values.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "types/stream.h"

namespace forage {

void CheckPartitionValues(const ColumnView& values, std::int64_t rows, std::int64_t first_row,
                          const std::string& column, const std::string& fix) {
  if (!values.type().IsText() && values.kind() != TypeKind::kBinary) return;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (values.IsNull(row) || !IsDefaultPartitionText(values.Bytes(row))) continue;
    throw Error(
        {.place = RowPlace(first_row + row, column),
         .cause = fmt::format("{} would become NULL, as Hive keeps both in one partition",
                              values.Bytes(row).empty() ? "the empty string"
                                                        : "the text " + Quoted(values.Bytes(row))),
         .fix = fix});
  }
}

}  // namespace forage
