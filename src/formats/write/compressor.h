#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

// The suffix that Hadoop gives the files of a codec, named by its class or as in "gzip".
// Nothing for a codec that cannot be written.
std::optional<std::string_view> CodecSuffix(std::string_view name);

// Writes one file as Hadoop's codec of that suffix would.
class Compressor {
 public:
  // `suffix` is one that CodecSuffix() gave.
  static std::unique_ptr<Compressor> New(std::string_view suffix);
  virtual ~Compressor() = default;

  // An empty piece ends the file.
  virtual void Append(std::string_view piece, ByteBuffer& out) = 0;
};

}  // namespace forage
