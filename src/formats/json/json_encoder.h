#pragma once

#include <memory>

#include "formats/row_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewJsonEncoder(FileFormat format, const Schema& schema,
                                           const Properties& properties);

// Writes the values of one column as the JSON encoder does, each as a row with no line end.
std::unique_ptr<RowEncoder> NewJsonValueEncoder(const HiveType& type);

}  // namespace forage
