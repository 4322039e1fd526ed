#pragma once

#include <memory>

#include "formats/row_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewJsonEncoder(FileFormat format, const Schema& schema,
                                           const Properties& properties);

std::unique_ptr<RowEncoder> NewCsvEncoder(const Schema& schema, const Properties& properties);

}  // namespace forage
