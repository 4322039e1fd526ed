#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

inline constexpr std::string_view kLzopSuffix = ".lzo";
inline constexpr std::size_t kLzopBlockBytes = 256 << 10;

// Wraps bytes as an lzop file whose blocks are stored, not compressed.
class LzopFramer {
 public:
  // Up to kLzopBlockBytes. An empty piece ends the file.
  void Append(std::string_view piece, ByteBuffer& out);

 private:
  bool has_header_ = false;
};

}  // namespace forage
