#include "formats/read/byte_stream.h"

#include <algorithm>
#include <utility>

#include "base/byte_buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/read/charsets.h"

namespace forage {
namespace {

class RangeStream : public ByteStream {
 public:
  RangeStream(const InputFile& file, std::int64_t begin_byte, std::int64_t end_byte)
      : file_(file), offset_(begin_byte), end_(std::max(begin_byte, end_byte)) {}

  std::size_t Read(std::span<char> into) override {
    const std::size_t count = std::min<std::size_t>(into.size(), end_ - offset_);
    if (file_.ReadAt(offset_, into.first(count)) != count) {
      throw Error({.cause = "the file shrank while it was read"});
    }
    offset_ += static_cast<std::int64_t>(count);
    return count;
  }

 private:
  const InputFile& file_;
  std::int64_t offset_;
  std::int64_t end_;
};

class MemoryStream : public PiecewiseStream {
 public:
  explicit MemoryStream(std::string_view bytes) : bytes_(bytes) {}

 private:
  std::string_view NextPiece() override { return std::exchange(bytes_, {}); }

  std::string_view bytes_;
};

class UnmarkedStream : public ByteStream {
 public:
  explicit UnmarkedStream(std::unique_ptr<ByteStream> input) : input_(std::move(input)) {
    start_.resize(input_->Read(start_));
    if (start_ == "\xEF\xBB\xBF") start_.clear();
  }

  std::size_t Read(std::span<char> into) override {
    const std::size_t count = start_.copy(into.data(), into.size());
    start_.erase(0, count);
    return count + input_->Read(into.subspan(count));
  }

 private:
  std::unique_ptr<ByteStream> input_;
  std::string start_ = std::string(3, '\0');
};

class TranscodingStream : public PiecewiseStream {
 public:
  TranscodingStream(std::unique_ptr<ByteStream> input, const std::string& encoding,
                    std::string_view replacement)
      : input_(std::move(input)), replacement_(replacement), transcoder_(encoding, "UTF-8") {}

 private:
  static constexpr std::size_t kInputBytes = 64 << 10;

  std::string_view NextPiece() override {
    const std::size_t kept = pending_.size();
    pending_.resize(kInputBytes);
    pending_.resize(kept + input_->Read(std::span(pending_).subspan(kept)));
    const bool is_last = pending_.size() < kInputBytes;

    std::string_view rest = pending_;
    output_.Truncate(0);
    transcoder_.ConvertPiece(rest, is_last, replacement_, output_);
    pending_.erase(0, pending_.size() - rest.size());
    return output_.size() > 0 || is_last ? output_.view() : NextPiece();
  }

  std::unique_ptr<ByteStream> input_;
  std::string replacement_;
  Transcoder transcoder_;
  std::string pending_;
  ByteBuffer output_;
};

}  // namespace

std::size_t PiecewiseStream::Read(std::span<char> into) {
  std::size_t filled = 0;
  while (filled < into.size() && !ended_) {
    if (piece_.empty()) piece_ = NextPiece();
    ended_ = piece_.empty();
    const std::size_t count = piece_.copy(&into[filled], into.size() - filled);
    piece_.remove_prefix(count);
    filled += count;
  }
  return filled;
}

std::unique_ptr<ByteStream> StreamRange(const InputFile& file, std::int64_t begin_byte,
                                        std::int64_t end_byte) {
  return std::make_unique<RangeStream>(file, begin_byte, end_byte);
}

std::unique_ptr<ByteStream> StreamBytes(std::string_view bytes) {
  return std::make_unique<MemoryStream>(bytes);
}

std::unique_ptr<ByteStream> TranscodeToUtf8(std::unique_ptr<ByteStream> input,
                                            const std::string& encoding,
                                            std::string_view replacement) {
  return std::make_unique<TranscodingStream>(std::move(input), encoding, replacement);
}

std::unique_ptr<ByteStream> DropByteOrderMark(std::unique_ptr<ByteStream> input) {
  return std::make_unique<UnmarkedStream>(std::move(input));
}

Error UnknownEncoding(std::string_view encoding) {
  return Error({.cause = "the encoding " + Quoted(encoding) + " is not supported",
                .fix = "name a character set such as UTF-8, GBK or ISO-8859-1"});
}

bool IsUtf8Name(std::string_view encoding) {
  const std::string name = ToLower(ReplaceAll(encoding, "-", ""));
  return name.empty() || name == "utf8" || name == "utf8sig" || name == "utf8mb4";
}

}  // namespace forage
