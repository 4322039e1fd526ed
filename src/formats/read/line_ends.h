#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/byte_buffer.h"

namespace forage {

// Turns each CR and CRLF after `from` into LF. The flag carries a CR over to the next call.
inline void UnifyLineEnds(ByteBuffer& text, std::size_t from, bool& follows_carriage_return) {
  std::string_view rest = text.view().substr(from);
  char* out = text.data() + from;
  while (!rest.empty()) {
    if (std::exchange(follows_carriage_return, false) && rest[0] == '\n') rest.remove_prefix(1);
    const std::size_t size = std::min(rest.find('\r'), rest.size());
    if (out != rest.data()) std::memmove(out, rest.data(), size);
    out += size;
    if (size == rest.size()) break;
    *out++ = '\n';
    follows_carriage_return = true;
    rest.remove_prefix(size + 1);
  }
  text.Keep(out);
}

}  // namespace forage
