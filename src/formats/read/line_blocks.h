#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/read/byte_stream.h"
#include "formats/storage_format.h"

namespace forage {

inline constexpr std::size_t kLineMaxBytes = 256 << 20;
// This many bytes past a block's end can be read, though they hold anything.
inline constexpr std::size_t kBlockPaddingBytes = 64;

// The table properties that apply to every format made of lines.
struct LineSettings {
  std::int64_t header_lines = 0;
  std::int64_t footer_lines = 0;
  std::string encoding;  // Empty for UTF-8.

  static LineSettings From(const Properties& properties);

  // Whether a reader can start in the middle of a file of this name.
  bool CanSplit(std::string_view file_name) const;
};

// The lines that start in a range of a file, without the file's header and footer. As in Hadoop,
// a line ends at LF, CR or CRLF, and a UTF-8 byte order mark is dropped.
class LineBlocks {
 public:
  LineBlocks(const InputFile& file, std::string_view file_name, const LineSettings& settings,
             std::int64_t begin_byte, std::int64_t end_byte);

  // Whole lines, each ending in one LF, valid until the next call. Empty at the end.
  std::string_view Next();

  // The lines of the file before the first block. Slow: for messages.
  std::int64_t CountLinesBefore() const;

 private:
  void Fill();
  void CheckStart();
  std::size_t EndOfLinesToGive() const;

  const InputFile& file_;
  LineSettings settings_;
  std::int64_t begin_byte_ = 0;
  std::unique_ptr<ByteStream> stream_;
  ByteBuffer buffer_;
  std::size_t given_bytes_ = 0;
  std::size_t whole_lines_bytes_ = 0;
  std::int64_t lines_to_skip_ = 0;
  bool is_at_file_start_ = true;
  bool follows_carriage_return_ = false;
  bool ended_ = false;
};

}  // namespace forage
