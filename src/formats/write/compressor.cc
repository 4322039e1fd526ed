#include "formats/write/compressor.h"

#include <arrow/util/compression.h>
#include <endian.h>

#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "formats/write/lzop_framer.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

using arrow::Compression;
using arrow::util::Codec;

const std::uint8_t* InputBytes(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

class StreamCompressor : public Compressor {
 public:
  // With `restarts`, each piece is a stream of its own, and no memory is kept between them.
  StreamCompressor(std::unique_ptr<Codec> codec, bool restarts)
      : codec_(std::move(codec)), restarts_(restarts) {}

  void Append(std::string_view piece, ByteBuffer& out) override {
    const bool ends = restarts_ || piece.empty();
    if (std::exchange(has_started_, true) && restarts_ && piece.empty()) return;
    if (!stream_) stream_ = Unwrap(codec_->MakeCompressor());
    while (!piece.empty()) {
      char* room = out.Room(kRoomBytes);
      const auto step = Unwrap(stream_->Compress(std::ssize(piece), InputBytes(piece), kRoomBytes,
                                                 reinterpret_cast<std::uint8_t*>(room)));
      piece.remove_prefix(step.bytes_read);
      out.Keep(room + step.bytes_written);
    }
    while (ends && stream_) {
      char* room = out.Room(kRoomBytes);
      const auto step = Unwrap(stream_->End(kRoomBytes, reinterpret_cast<std::uint8_t*>(room)));
      out.Keep(room + step.bytes_written);
      if (!step.should_retry) stream_.reset();
    }
  }

 private:
  static constexpr std::int64_t kRoomBytes = 128 << 10;

  std::unique_ptr<Codec> codec_;
  std::shared_ptr<arrow::util::Compressor> stream_;
  bool restarts_;
  bool has_started_ = false;
};

// Hadoop's own framing: a block's plain length, its compressed length, and its bytes.
class BlockCompressor : public Compressor {
 public:
  explicit BlockCompressor(Compression::type type) : codec_(Unwrap(Codec::Create(type))) {}

  void Append(std::string_view piece, ByteBuffer& out) override {
    for (std::size_t at = 0; at < piece.size(); at += kBlockBytes) {
      const std::string_view block = piece.substr(at, kBlockBytes);
      const std::int64_t room_bytes = codec_->MaxCompressedLen(std::ssize(block), nullptr);
      char* room = packed_.Room(room_bytes);
      const auto size = Unwrap(codec_->Compress(std::ssize(block), InputBytes(block), room_bytes,
                                                reinterpret_cast<std::uint8_t*>(room)));
      out.AppendValue(htobe32(block.size()));
      out.AppendValue(htobe32(size));
      out.Append({room, static_cast<std::size_t>(size)});
    }
  }

 private:
  // Even if it grows, a block fits the 256 KB that Hadoop's readers have for it.
  static constexpr std::size_t kBlockBytes = 128 << 10;

  std::unique_ptr<Codec> codec_;
  ByteBuffer packed_;
};

class LzopCompressor : public Compressor {
 public:
  void Append(std::string_view piece, ByteBuffer& out) override {
    for (std::size_t at = 0; at == 0 || at < piece.size(); at += kLzopBlockBytes) {
      framer_.Append(piece.substr(at, kLzopBlockBytes), out);
    }
  }

 private:
  LzopFramer framer_;
};

}  // namespace

std::optional<std::string_view> CodecSuffix(std::string_view name) {
  static const std::map<std::string, std::string_view> suffixes = {
      {"gzip", ".gz"},         {"bzip2", ".bz2"},     {"deflate", ".deflate"},
      {"default", ".deflate"}, {"snappy", ".snappy"}, {"lz4", ".lz4"},
      {"zstandard", ".zst"},   {"zstd", ".zst"},      {"lzop", kLzopSuffix}};
  std::string word = ToLower(Trim(name.substr(name.rfind('.') + 1)));
  if (word.ends_with("codec")) word.resize(word.size() - 5);
  const auto found = suffixes.find(word);
  return found == suffixes.end() ? std::nullopt : std::optional(found->second);
}

std::unique_ptr<Compressor> Compressor::New(std::string_view suffix) {
  if (suffix == kLzopSuffix) return std::make_unique<LzopCompressor>();
  if (suffix == ".snappy") return std::make_unique<BlockCompressor>(Compression::SNAPPY);
  if (suffix == ".lz4") return std::make_unique<BlockCompressor>(Compression::LZ4);
  if (suffix == ".bz2" || suffix == ".zst") {
    return std::make_unique<StreamCompressor>(
        Unwrap(Codec::Create(suffix == ".bz2" ? Compression::BZ2 : Compression::ZSTD)), true);
  }
  arrow::util::GZipCodecOptions options;
  options.compression_level = 6;  // Hadoop's. Arrow's 9 is much slower.
  if (suffix == ".deflate") options.gzip_format = arrow::util::GZipFormat::ZLIB;
  return std::make_unique<StreamCompressor>(Unwrap(Codec::Create(Compression::GZIP, options)),
                                            false);
}

}  // namespace forage
