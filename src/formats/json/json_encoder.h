#pragma once

#include <memory>

#include "formats/row_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewJsonEncoder(FileFormat format, const Schema& schema,
                                           const Properties& properties);

// One value, as the JSON encoder writes it.
void AppendJsonOfValue(const ColumnView& column, std::int64_t row, ByteBuffer& out);

}  // namespace forage
