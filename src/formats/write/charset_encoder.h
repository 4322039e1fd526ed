#pragma once

#include <memory>
#include <string>

#include "formats/row_encoder.h"

namespace forage {

// Turns another encoder's UTF-8 into a character set that extends ASCII. It refuses a character
// that would not read back.
std::unique_ptr<RowEncoder> NewCharsetEncoder(std::unique_ptr<RowEncoder> utf8,
                                              const Schema& schema, const std::string& charset);

}  // namespace forage
