#include "formats/write/lzop_framer.h"

#include <endian.h>
#include <zlib.h>

namespace forage {
namespace {

void AppendAdler32(std::string_view bytes, ByteBuffer& out) {
  out.AppendValue(
      htobe32(adler32_z(1, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())));
}

}  // namespace

void LzopFramer::Append(std::string_view piece, ByteBuffer& out) {
  using namespace std::string_view_literals;
  if (!std::exchange(has_header_, true)) {
    constexpr std::string_view kHeader =
        "\x10\x10\x20\x00\x09\x40"  // The versions of lzop and LZO, and the lzop needed.
        "\x01\x05\0\0\0\x01"        // LZO1X-1 at level 5; blocks have Adler-32 sums.
        "\0\0\x81\xA4"              // The file's mode.
        "\0\0\0\0\0\0\0\0\0"sv;     // No time and no name.
    out.Append("\x89LZO\0\r\n\x1A\n"sv);
    out.Append(kHeader);
    AppendAdler32(kHeader, out);
  }
  out.AppendValue(htobe32(piece.size()));
  if (piece.empty()) return;
  out.AppendValue(htobe32(piece.size()));  // Equal sizes mark a stored block.
  AppendAdler32(piece, out);
  out.Append(piece);
}

}  // namespace forage
