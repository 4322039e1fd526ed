#include "formats/containers/container_codecs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/codecs.h"
#include "formats/write/compressor.h"
#include "formats/write/lzop_framer.h"

namespace forage {
namespace {

constexpr std::string_view kLzoBlocksSuffix = ".lzo_deflate";

struct ContainerCodec {
  std::string_view class_name;
  std::string_view suffix;
};

constexpr auto kContainerCodecs = std::to_array<ContainerCodec>({
    {"org.apache.hadoop.io.compress.DefaultCodec", ".deflate"},
    {"org.apache.hadoop.io.compress.DeflateCodec", ".deflate"},
    {"org.apache.hadoop.io.compress.GzipCodec", ".gz"},
    {"org.apache.hadoop.io.compress.BZip2Codec", ".bz2"},
    {"org.apache.hadoop.io.compress.SnappyCodec", ".snappy"},
    {"org.apache.hadoop.io.compress.Lz4Codec", ".lz4"},
    {"org.apache.hadoop.io.compress.ZStandardCodec", ".zst"},
    {"com.hadoop.compression.lzo.LzoCodec", kLzoBlocksSuffix},
    {"org.apache.hadoop.io.compress.LzoCodec", kLzoBlocksSuffix},
});

const ContainerCodec* FindContainerCodec(std::string_view class_name) {
  const auto codec = std::ranges::find(kContainerCodecs, class_name, &ContainerCodec::class_name);
  return codec == kContainerCodecs.end() ? nullptr : &*codec;
}

}  // namespace

void CheckPieceSize(std::size_t size_bytes) {
  if (size_bytes <= kContainerPieceMaxBytes) return;
  throw Error(
      {.cause = fmt::format("a row or a block is larger than {} MB", kContainerPieceMaxBytes >> 20),
       .fix = "keep values of that size in Parquet or ORC"});
}

std::string_view ContainerCodecClass(std::string_view suffix) {
  if (suffix == kLzopSuffix) suffix = kLzoBlocksSuffix;
  const auto codec = std::ranges::find(kContainerCodecs, suffix, &ContainerCodec::suffix);
  return codec == kContainerCodecs.end() ? "" : codec->class_name;
}

bool IsKnownContainerCodec(std::string_view codec_class) {
  return codec_class.empty() || FindContainerCodec(codec_class) != nullptr;
}

std::string_view WritableCodecClass(ContainerKind kind, std::string_view codec_class) {
  const ContainerCodec* codec = FindContainerCodec(codec_class);
  if (codec == nullptr) return codec_class;
  if (codec->suffix == kLzoBlocksSuffix) return ContainerCodecClass(".snappy");
  // Hive finds no rows in an RCFile of bzip2, and its own of gzip need Hadoop's native library.
  if (kind == ContainerKind::kRcFile && (codec->suffix == ".bz2" || codec->suffix == ".gz")) {
    return ContainerCodecClass(".deflate");
  }
  return codec->class_name;
}

PieceCodec::PieceCodec(std::string_view codec_class) {
  if (codec_class.empty()) return;
  const ContainerCodec* codec = FindContainerCodec(codec_class);
  if (codec == nullptr) {
    throw Error({.cause = "the codec " + Quoted(codec_class) + " is not supported",
                 .fix = "write the file again with one of Hadoop's own codecs"});
  }
  suffix_ = codec->suffix;
}

void PieceCodec::Compress(std::string_view plain, ByteBuffer& out) const {
  // A reader takes a record's value together with its key.
  constexpr std::size_t kKeyRoomBytes = 1 << 10;
  CheckPieceSize(plain.size() + kKeyRoomBytes);
  if (suffix_.empty()) return out.Append(plain);
  const std::size_t start = out.size();
  const std::unique_ptr<Compressor> compressor = Compressor::New(suffix_);
  if (!plain.empty()) compressor->Append(plain, out);
  compressor->Append("", out);
  CheckPieceSize(out.size() - start + kKeyRoomBytes);
}

void PieceCodec::Decompress(std::string_view packed, ByteBuffer& out) const {
  if (suffix_.empty() || packed.empty()) return out.Append(packed);
  const std::unique_ptr<ByteStream> stream = StreamDecompressed(StreamBytes(packed), suffix_);
  const std::size_t start = out.size();
  for (std::size_t wanted = 2 * packed.size() + 256;; wanted = out.size() - start) {
    wanted = std::min(wanted, kContainerPieceMaxBytes + 1 - (out.size() - start));
    char* room = out.Room(wanted);
    const std::size_t count = stream->Read({room, wanted});
    out.Keep(room + count);
    CheckPieceSize(out.size() - start);
    if (count < wanted) return;
  }
}

}  // namespace forage
