#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "storage/file_system.h"

namespace forage {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `into` unless the stream ends first. Damaged or cut-off input throws.
  virtual std::size_t Read(std::span<char> into) = 0;
};

// A stream that makes its bytes a piece at a time.
class PiecewiseStream : public ByteStream {
 public:
  std::size_t Read(std::span<char> into) final;

 private:
  // Valid until the next call. Empty only at the end.
  virtual std::string_view NextPiece() = 0;

  std::string_view piece_;
  bool ended_ = false;
};

// The file must outlive the stream.
std::unique_ptr<ByteStream> StreamRange(const InputFile& file, std::int64_t begin_byte,
                                        std::int64_t end_byte);

// So must the bytes.
std::unique_ptr<ByteStream> StreamBytes(std::string_view bytes);

// Text of the named character set as UTF-8. Each byte that is no character becomes `replacement`.
std::unique_ptr<ByteStream> TranscodeToUtf8(std::unique_ptr<ByteStream> input,
                                            const std::string& encoding,
                                            std::string_view replacement);

// The bytes without the UTF-8 byte order mark that they may start with.
std::unique_ptr<ByteStream> DropByteOrderMark(std::unique_ptr<ByteStream> input);

Error UnknownEncoding(std::string_view encoding);
// True for the empty name too.
bool IsUtf8Name(std::string_view encoding);

}  // namespace forage
