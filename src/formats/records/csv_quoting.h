#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// Puts a field in quotes, and doubles the quotes in it, as RFC 4180 says.
inline void AppendQuotedCsvField(std::string_view text, ByteBuffer& out) {
  out.AppendValue('"');
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos;
       quote = text.find('"')) {
    out.Append(text.substr(0, quote + 1));
    out.AppendValue('"');
    text.remove_prefix(quote + 1);
  }
  out.Append(text);
  out.AppendValue('"');
}

}  // namespace forage
