#pragma once

#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/containers/container_header.h"

// A container names its codec's class, and compresses each piece as a whole file would be.
namespace forage {

// The largest record, or piece of a block, that is read or written.
inline constexpr std::size_t kContainerPieceMaxBytes = 512 << 20;
void CheckPieceSize(std::size_t size_bytes);

// The class for a suffix that CodecSuffix() gave, or empty for none.
std::string_view ContainerCodecClass(std::string_view suffix);
bool IsKnownContainerCodec(std::string_view codec_class);
// The class itself, or a similar one where forage cannot write it or Hive could not read it back.
std::string_view WritableCodecClass(ContainerKind kind, std::string_view codec_class);

class PieceCodec {
 public:
  // With no class it copies. Refuses an unknown class by name.
  explicit PieceCodec(std::string_view codec_class);

  // Both append to `out`.
  void Compress(std::string_view plain, ByteBuffer& out) const;
  void Decompress(std::string_view packed, ByteBuffer& out) const;

 private:
  std::string_view suffix_;
};

}  // namespace forage
