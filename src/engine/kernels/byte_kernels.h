#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage::engine {

// Takes both alphabets, skips other characters, and stops at the padding.
void AppendFromBase64(std::string_view text, ByteBuffer& bytes);

}  // namespace forage::engine
