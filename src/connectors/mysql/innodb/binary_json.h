#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage::innodb {

// Appends a JSON column's value exactly as the server prints it.
void AppendJsonText(std::string_view stored, ByteBuffer& out);

}  // namespace forage::innodb
