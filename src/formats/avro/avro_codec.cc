#include "formats/avro/avro_codec.h"

#include <arrow/util/compression.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_coding.h"
#include "formats/write/compressor.h"
#include "net/big_endian.h"
#include "types/arrow_form.h"

namespace forage::avro {
namespace {

// In the order of Codec.
constexpr auto kCodecNames =
    std::to_array<std::string_view>({"null", "deflate", "snappy", "bzip2", "zstandard"});
constexpr auto kCodecSuffixes =
    std::to_array<std::string_view>({"", ".deflate", ".snappy", ".bz2", ".zst"});

const std::uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

std::uint8_t* Unsigned(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

Error BlockTooLarge() { return Error({.cause = "an Avro block is larger than 1 GB"}); }

std::unique_ptr<arrow::util::Codec> DeflateCodec() {
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  options.compression_level = 1;
  return Unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP, options));
}

void DecompressStream(arrow::util::Codec& codec, std::string_view input, ByteBuffer& out) {
  constexpr std::int64_t kStepBytes = 128 << 10;
  const auto stream = Unwrap(codec.MakeDecompressor());
  while (!stream->IsFinished()) {
    if (out.size() > kBlockMaxBytes) throw BlockTooLarge();
    char* room = out.Room(kStepBytes);
    const auto step =
        stream->Decompress(std::ssize(input), Unsigned(input), kStepBytes, Unsigned(room));
    if (!step.ok() || (step->bytes_read + step->bytes_written == 0 && !stream->IsFinished()))
      ThrowDamaged();
    input.remove_prefix(step->bytes_read);
    out.Keep(room + step->bytes_written);
  }
}

// Snappy's data starts with its plain size, and Avro appends a checksum.
void DecompressSnappy(std::string_view input, ByteBuffer& out) {
  constexpr std::size_t kChecksumBytes = 4;
  if (input.size() <= kChecksumBytes) ThrowDamaged();
  const std::string_view checksum = input.substr(input.size() - kChecksumBytes);
  input.remove_suffix(kChecksumBytes);
  std::size_t size = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(input.size(), 5); ++i) {
    size |= std::size_t{Unsigned(input)[i] & 0x7FU} << 7 * i;
    if (Unsigned(input)[i] < 0x80) break;
  }
  constexpr std::size_t kRatioMax = 22;  // Three bytes can stand for 64.
  if (size > kRatioMax * input.size()) ThrowDamaged();
  if (size > kBlockMaxBytes) throw BlockTooLarge();
  char* room = out.Room(size);
  const auto written = Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY))
                           ->Decompress(std::ssize(input), Unsigned(input),
                                        static_cast<std::int64_t>(size), Unsigned(room));
  if (!written.ok() || net::BigEndian32(crc32_z(0, Unsigned(room), size)) != checksum)
    ThrowDamaged();
  out.Keep(room + size);
}

void CompressWhole(arrow::util::Codec& codec, std::string_view plain, ByteBuffer& out) {
  const std::int64_t room_bytes = codec.MaxCompressedLen(std::ssize(plain), Unsigned(plain));
  char* room = out.Room(room_bytes);
  out.Keep(room +
           Unwrap(codec.Compress(std::ssize(plain), Unsigned(plain), room_bytes, Unsigned(room))));
}

std::unique_ptr<arrow::util::Codec> ArrowCodec(Codec codec) {
  using enum arrow::Compression::type;
  if (codec == Codec::kDeflate) return DeflateCodec();
  return Unwrap(arrow::util::Codec::Create(codec == Codec::kSnappy  ? SNAPPY
                                           : codec == Codec::kBzip2 ? BZ2
                                                                    : ZSTD));
}

}  // namespace

Codec CodecNamed(std::string_view name) {
  const auto* found = std::ranges::find(kCodecNames, name);
  if (found != kCodecNames.end()) return static_cast<Codec>(found - kCodecNames.begin());
  throw Error({.cause = "Avro's codec " + Quoted(name) + " is not supported",
               .fix = "use deflate, snappy, zstandard, bzip2 or null"});
}

std::string_view CodecName(Codec codec) { return kCodecNames[static_cast<std::size_t>(codec)]; }

std::optional<Codec> CodecOfSuffix(std::string_view suffix) {
  const auto* found = std::ranges::find(kCodecSuffixes, suffix == ".gz" ? ".deflate" : suffix);
  if (found == kCodecSuffixes.end()) return std::nullopt;
  return static_cast<Codec>(found - kCodecSuffixes.begin());
}

std::string_view Compress(Codec codec, std::string_view plain, ByteBuffer& room) {
  if (codec == Codec::kNull) return plain;
  room.Truncate(0);
  if (codec == Codec::kBzip2) {
    Compressor::New(".bz2")->Append(plain, room);  // Arrow has it only as a stream.
  } else {
    CompressWhole(*ArrowCodec(codec), plain, room);
  }
  if (codec == Codec::kSnappy)
    room.Append(net::BigEndian32(crc32_z(0, Unsigned(plain), plain.size())));
  return room.view();
}

std::string_view Decompress(Codec codec, std::string_view packed, ByteBuffer& room) {
  if (codec == Codec::kNull) return packed;
  room.Truncate(0);
  if (codec == Codec::kSnappy) {
    DecompressSnappy(packed, room);
  } else {
    DecompressStream(*ArrowCodec(codec), packed, room);
  }
  return room.view();
}

}  // namespace forage::avro
