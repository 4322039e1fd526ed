#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// Puts a field in quotes, and doubles the quotes in it, as RFC 4180 says.
inline void AppendQuotedCsvField(std::string_view text, ByteBuffer& out) {
  out.AppendValue('"');
  for (const char symbol : text) {
    if (symbol == '"') out.AppendValue('"');
    out.AppendValue(symbol);
  }
  out.AppendValue('"');
}

}  // namespace forage
