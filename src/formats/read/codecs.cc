#include "formats/read/codecs.h"

#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <utility>

#include "base/byte_buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/read/lzo.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

// lzop's own limit. Hadoop's blocks are 256 KB unless configured.
constexpr std::size_t kCompressedBlockMaxBytes = 64 << 20;

Error DamagedStream(std::string_view detail) {
  return Error({.cause = fmt::format("the compressed file is damaged: {}", detail),
                .fix = "copy it again, or check that its suffix names the right codec"});
}

Error CutOffStream() { return DamagedStream("it ends too early"); }

const std::uint8_t* AsUnsigned(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

// gzip, zlib, bzip2 or Zstandard streams, one after another.
class MemberStream : public ByteStream {
 public:
  MemberStream(std::unique_ptr<ByteStream> input, arrow::Compression::type compression)
      : input_(std::move(input)),
        codec_(Unwrap(arrow::util::Codec::Create(compression))),
        member_(Unwrap(codec_->MakeDecompressor())) {}

  std::size_t Read(std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      if (unread_.empty()) {
        char* room = buffer_.Room(kInputBytes);
        unread_ = {room, input_->Read({room, kInputBytes})};
      }
      if (member_->IsFinished()) {
        if (unread_.empty()) break;
        Check(member_->Reset());
      }
      const auto step = member_->Decompress(std::ssize(unread_), AsUnsigned(unread_),
                                            static_cast<std::int64_t>(into.size() - filled),
                                            reinterpret_cast<std::uint8_t*>(&into[filled]));
      if (!step.ok()) throw DamagedStream(step.status().message());
      if (step->bytes_read == 0 && step->bytes_written == 0 && !member_->IsFinished()) {
        throw CutOffStream();
      }
      unread_.remove_prefix(step->bytes_read);
      filled += step->bytes_written;
    }
    return filled;
  }

 private:
  static constexpr std::size_t kInputBytes = 128 << 10;

  std::unique_ptr<ByteStream> input_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::util::Decompressor> member_;
  ByteBuffer buffer_;
  std::string_view unread_;
};

// Lengths and blocks, as Hadoop's and lzop's containers hold them.
class BlockInput {
 public:
  explicit BlockInput(std::unique_ptr<ByteStream> input) : input_(std::move(input)) {}

  // Valid until the next call. Nothing only if the input ends exactly here.
  std::optional<std::string_view> TakeUnlessAtEnd(std::size_t size) {
    if (size > 2 * kCompressedBlockMaxBytes) throw DamagedStream("a block is too large");
    char* room = buffer_.Room(size);
    const std::size_t count = input_->Read({room, size});
    if (count == size) return std::string_view(room, size);
    if (count > 0) throw CutOffStream();
    return std::nullopt;
  }

  std::string_view Take(std::size_t size) {
    const auto bytes = TakeUnlessAtEnd(size);
    if (!bytes) throw CutOffStream();
    return *bytes;
  }

  static std::uint32_t BigEndian(std::string_view bytes) {
    std::uint32_t number = 0;
    for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
    return number;
  }
  std::uint32_t TakeNumber(std::size_t size = 4) { return BigEndian(Take(size)); }

 private:
  std::unique_ptr<ByteStream> input_;
  ByteBuffer buffer_;
};

// Gives the bytes written, or nothing if the block is damaged or does not fit.
using BlockDecoder =
    std::function<std::optional<std::size_t>(std::string_view block, std::span<char> into)>;

BlockDecoder ArrowBlockDecoder(arrow::Compression::type compression) {
  const std::shared_ptr codec = Unwrap(arrow::util::Codec::Create(compression));
  return [codec](std::string_view block, std::span<char> into) -> std::optional<std::size_t> {
    const auto size = codec->Decompress(std::ssize(block), AsUnsigned(block), std::ssize(into),
                                        reinterpret_cast<std::uint8_t*>(into.data()));
    return size.ok() ? std::optional<std::size_t>(*size) : std::nullopt;
  };
}

// Hadoop's own framing: a block's plain length, then the chunks that add up to it.
class HadoopBlockStream : public PiecewiseStream {
 public:
  HadoopBlockStream(std::unique_ptr<ByteStream> input, BlockDecoder decode)
      : input_(std::move(input)), decode_(std::move(decode)) {}

 private:
  std::string_view NextPiece() override {
    while (missing_bytes_ == 0) {
      const auto length = input_.TakeUnlessAtEnd(4);
      if (!length) return {};
      missing_bytes_ = BlockInput::BigEndian(*length);
    }
    const std::size_t room_bytes = std::min(missing_bytes_, kCompressedBlockMaxBytes);
    char* room = plain_.Room(room_bytes);
    const auto size = decode_(input_.Take(input_.TakeNumber()), {room, room_bytes});
    if (!size || *size == 0) throw DamagedStream("a block cannot be decompressed");
    missing_bytes_ -= *size;
    return {room, *size};
  }

  BlockInput input_;
  BlockDecoder decode_;
  ByteBuffer plain_;
  std::size_t missing_bytes_ = 0;
};

class LzopStream : public PiecewiseStream {
 public:
  explicit LzopStream(std::unique_ptr<ByteStream> input) : input_(std::move(input)) {}

 private:
  static constexpr std::string_view kMagic = {"\x89LZO\0\r\n\x1A\n", 9};
  static constexpr std::uint32_t kPlainAdler = 0x1;
  static constexpr std::uint32_t kPackedAdler = 0x2;
  static constexpr std::uint32_t kExtraField = 0x40;
  static constexpr std::uint32_t kPlainCrc = 0x100;
  static constexpr std::uint32_t kPackedCrc = 0x200;
  static constexpr std::uint32_t kFilter = 0x800;
  static constexpr std::uint32_t kHeaderCrc = 0x1000;

  static std::uint32_t Checksum(bool is_crc, std::string_view bytes) {
    return is_crc ? crc32_z(0, AsUnsigned(bytes), bytes.size())
                  : adler32_z(1, AsUnsigned(bytes), bytes.size());
  }

  // False at the end of the file.
  bool ReadHeader() {
    const auto magic = input_.TakeUnlessAtEnd(kMagic.size());
    if (!magic) return false;
    if (*magic != kMagic) throw DamagedStream("it has no lzop header");
    std::string header;
    const auto take = [&](std::size_t size) {
      const std::string_view bytes = input_.Take(size);
      header += bytes;
      return BlockInput::BigEndian(bytes);
    };
    const bool is_modern = take(2) >= 0x0940;
    take(is_modern ? 4 : 2);  // Versions.
    const std::uint32_t method = take(1);
    take(is_modern ? 1 : 0);  // The level.
    flags_ = take(4);
    if (method < 1 || method > 3 || (flags_ & kFilter) != 0) {
      throw Error({.cause = "lzop's filters, and methods other than LZO1X, are not supported"});
    }
    take(is_modern ? 12 : 8);  // The mode and the time.
    take(take(1));             // The name.
    if (input_.TakeNumber() != Checksum((flags_ & kHeaderCrc) != 0, header)) {
      throw DamagedStream("its header's checksum is wrong");
    }
    if ((flags_ & kExtraField) != 0) input_.Take(std::size_t{input_.TakeNumber()} + 4);
    return true;
  }

  std::optional<std::uint32_t> TakeChecksum(std::uint32_t flag) {
    return (flags_ & flag) != 0 ? std::optional(input_.TakeNumber()) : std::nullopt;
  }

  std::string_view NextPiece() override {
    std::size_t plain_bytes = 0;
    while (plain_bytes == 0) {
      if (!is_in_member_ && !ReadHeader()) return {};
      plain_bytes = input_.TakeNumber();
      is_in_member_ = plain_bytes != 0;
    }
    const std::size_t packed_bytes = input_.TakeNumber();
    if (plain_bytes > kCompressedBlockMaxBytes || packed_bytes > plain_bytes) {
      throw DamagedStream("a block is too large");
    }
    const auto adler = TakeChecksum(kPlainAdler);
    const auto crc = TakeChecksum(kPlainCrc);
    const bool is_packed = packed_bytes < plain_bytes;
    const auto packed_adler = is_packed ? TakeChecksum(kPackedAdler) : std::nullopt;
    const auto packed_crc = is_packed ? TakeChecksum(kPackedCrc) : std::nullopt;
    std::string_view block = input_.Take(packed_bytes);
    Verify(block, packed_adler, packed_crc);
    if (is_packed) {
      char* room = plain_.Room(plain_bytes);
      if (DecompressLzo(block, {room, plain_bytes}) != plain_bytes) {
        throw DamagedStream("a block cannot be decompressed");
      }
      block = {room, plain_bytes};
    }
    Verify(block, adler, crc);
    return block;
  }

  static void Verify(std::string_view block, std::optional<std::uint32_t> adler,
                     std::optional<std::uint32_t> crc) {
    if ((adler && adler != Checksum(false, block)) || (crc && crc != Checksum(true, block))) {
      throw DamagedStream("a block's checksum is wrong");
    }
  }

  BlockInput input_;
  ByteBuffer plain_;
  std::uint32_t flags_ = 0;
  bool is_in_member_ = false;
};

enum class Container { kMembers, kHadoopBlocks, kLzop, kUnsupported };

struct SuffixCodec {
  std::string_view suffix;
  Container container = Container::kUnsupported;
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
};

constexpr auto kSuffixCodecs = std::to_array<SuffixCodec>({
    {".tar.gz"},
    {".tar.bz2"},
    {".gz", Container::kMembers, arrow::Compression::GZIP},
    {".deflate", Container::kMembers, arrow::Compression::GZIP},  // zlib tells the two apart.
    {".bz2", Container::kMembers, arrow::Compression::BZ2},
    {".zst", Container::kMembers, arrow::Compression::ZSTD},
    {".snappy", Container::kHadoopBlocks, arrow::Compression::SNAPPY},
    {".lz4", Container::kHadoopBlocks, arrow::Compression::LZ4},
    {".lzo_deflate", Container::kHadoopBlocks, arrow::Compression::LZO},
    {".lzo", Container::kLzop},
    {".7z"},
    {".br"},
    {".lzma"},
    {".rar"},
    {".tar"},
    {".tgz"},
    {".xz"},
    {".zip"},
});

const SuffixCodec* FindSuffixCodec(std::string_view file_name) {
  const std::string name = ToLower(file_name);
  const auto codec = std::ranges::find_if(
      kSuffixCodecs, [&](const SuffixCodec& codec) { return name.ends_with(codec.suffix); });
  return codec == kSuffixCodecs.end() ? nullptr : &*codec;
}

}  // namespace

bool HasCodecSuffix(std::string_view file_name) { return FindSuffixCodec(file_name) != nullptr; }

std::unique_ptr<ByteStream> StreamDecompressed(const InputFile& file, std::string_view file_name) {
  std::unique_ptr<ByteStream> input = StreamRange(file, 0, file.size_bytes());
  if (file.size_bytes() == 0) return input;
  return StreamDecompressed(std::move(input), file_name);
}

std::unique_ptr<ByteStream> StreamDecompressed(std::unique_ptr<ByteStream> input,
                                               std::string_view file_name) {
  const SuffixCodec* codec = FindSuffixCodec(file_name);
  if (codec == nullptr) return input;
  switch (codec->container) {
    case Container::kMembers:
      return std::make_unique<MemberStream>(std::move(input), codec->compression);
    case Container::kHadoopBlocks:
      return std::make_unique<HadoopBlockStream>(std::move(input),
                                                 codec->compression == arrow::Compression::LZO
                                                     ? BlockDecoder(DecompressLzo)
                                                     : ArrowBlockDecoder(codec->compression));
    case Container::kLzop:
      return std::make_unique<LzopStream>(std::move(input));
    case Container::kUnsupported:
      break;
  }
  throw Error({.cause = fmt::format("{} files are not supported", codec->suffix),
               .fix = "unpack the file, or compress it with gzip"});
}

}  // namespace forage
