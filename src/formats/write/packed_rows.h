#pragma once

#include <memory>
#include <string_view>

#include "formats/row_encoder.h"
#include "types/column_builder.h"

// Rows as plain bytes, in which they wait until their partition has enough for a row group.
// They never outlive the process.
namespace forage {

// It refuses the values that `target` cannot hold, while their row number is still known.
std::unique_ptr<RowEncoder> NewRowPacker(const Schema& schema, FileFormat target,
                                         const Properties& properties = {});

void PackValue(const ColumnView& column, std::int64_t row, ByteBuffer& out);

// Returns the number of rows appended.
std::int64_t UnpackRows(std::string_view packed, BatchBuilder& batch);

}  // namespace forage
