#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/read/charsets.h"

namespace forage {

// Writes UTF-8 text to a file on this machine, in another encoding and compressed if asked.
class TextOutput {
 public:
  // The encoding is empty for UTF-8.
  TextOutput(std::string path, bool is_gzip, std::string encoding);

  // Whole characters. Throws if the encoding lacks one of them.
  void Write(std::string_view text);
  // What Write() would write, or its Error. Valid until the next call.
  std::string_view Encoded(std::string_view text);
  bool CanEncode(std::string_view text);
  void WriteByteOrderMark();
  void Close();

 private:
  bool Encode(std::string_view& text);

  std::string path_;
  std::string encoding_;
  std::optional<Transcoder> converter_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  ByteBuffer encoded_;
};

}  // namespace forage
