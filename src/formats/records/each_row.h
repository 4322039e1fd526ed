#pragma once

#include <arrow/record_batch.h>

#include "base/text.h"
#include "types/column_view.h"
#include "types/stream.h"

namespace forage {

// Calls write(columns, row) for each row of the batch, and puts its number into any Error.
template <typename WriteRow>
void WriteEachRow(const Batch& batch, const Schema& schema, std::int64_t first_row,
                  const WriteRow& write) {
  const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    try {
      write(columns, row);
    } catch (const Error& error) {
      error.ThrowAt("row " + WithThousands(first_row + row));
    }
  }
}

}  // namespace forage
