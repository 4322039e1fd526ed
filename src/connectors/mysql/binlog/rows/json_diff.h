#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage::binlog {

// Appends the text of a stored JSON document after the changes that PARTIAL_JSON logs for it.
// Throws if one of them does not fit the document.
void AppendPatchedJson(std::string_view stored, std::string_view diffs, ByteBuffer& out);

}  // namespace forage::binlog
