#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// A writer is given about this many bytes of rows at a time. It is the size of Hive's RCFile
// groups.
inline constexpr std::size_t kBlockRowBytes = 4 << 20;

// Makes the bytes of a BlockFormat's files. It keeps no rows, so it is safe from any thread, and
// the blocks that it gives can follow the header in any order.
class BlockWriter {
 public:
  virtual ~BlockWriter() = default;

  // The start of each file.
  virtual std::string Header() const = 0;
  // Each piece holds whole rows of the format's encoder. No rows give no bytes.
  virtual void AppendRows(std::span<const std::string_view> pieces, ByteBuffer& out) const = 0;
};

}  // namespace forage
