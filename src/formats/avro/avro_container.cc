#include "formats/avro/avro_container.h"

#include <arrow/util/compression.h>
#include <zlib.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "net/big_endian.h"
#include "types/arrow_form.h"

namespace forage::avro {
namespace {

constexpr std::string_view kMagic("Obj\x01", 4);
constexpr std::size_t kSyncMarkerBytes = 16;
constexpr std::size_t kWrittenBlockBytes = 256 << 10;
// Java's blocks have 64 KB, and PyIceberg puts a whole manifest in one.
constexpr std::size_t kReadBlockMaxBytes = 1 << 30;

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
    if (out.size() > kReadBlockMaxBytes) throw BlockTooLarge();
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
  if (size > kReadBlockMaxBytes) throw BlockTooLarge();
  char* room = out.Room(size);
  const auto written = Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY))
                           ->Decompress(std::ssize(input), Unsigned(input),
                                        static_cast<std::int64_t>(size), Unsigned(room));
  if (!written.ok() || net::BigEndian32(crc32_z(0, Unsigned(room), size)) != checksum)
    ThrowDamaged();
  out.Keep(room + size);
}

}  // namespace

ContainerReader::ContainerReader(std::string_view file) : file_(file) {
  if (!file.starts_with(kMagic)) throw Error({.cause = "this is not an Avro file"});
  file_.Fixed(kMagic.size());
  file_.Items([&] {
    const std::string name(file_.Bytes());
    header_[name] = file_.Bytes();
  });
  sync_marker_ = file_.Fixed(kSyncMarkerBytes);
  schema_ = ParseSchema(FindProperty(header_, "avro.schema").value_or(""));
  codec_ = FindProperty(header_, "avro.codec").value_or("null");
}

std::string_view ContainerReader::Decompress(std::string_view block) {
  using arrow::util::Codec;
  if (codec_ == "null") return block;
  block_.Truncate(0);
  if (codec_ == "deflate") {
    DecompressStream(*DeflateCodec(), block, block_);
  } else if (codec_ == "snappy") {
    DecompressSnappy(block, block_);
  } else if (codec_ == "zstandard") {
    DecompressStream(*Unwrap(Codec::Create(arrow::Compression::ZSTD)), block, block_);
  } else if (codec_ == "bzip2") {
    DecompressStream(*Unwrap(Codec::Create(arrow::Compression::BZ2)), block, block_);
  } else {
    throw Error({.cause = "Avro's codec " + Quoted(codec_) + " is not supported",
                 .fix = "write the file with deflate, snappy or zstandard"});
  }
  return block_.view();
}

void ContainerReader::ReadRecords(const std::function<void(Decoder&)>& take) {
  while (!file_.AtEnd()) {
    const auto count = static_cast<std::size_t>(file_.Long());
    const std::string_view block = Decompress(file_.Bytes());
    if (file_.Fixed(kSyncMarkerBytes) != sync_marker_ || count > block.size()) ThrowDamaged();
    Decoder records(block);
    for (std::size_t i = 0; i < count; ++i) take(records);
    if (!records.AtEnd()) ThrowDamaged();
  }
}

ContainerWriter::ContainerWriter(const std::string& schema_json, Properties header)
    : sync_marker_(kSyncMarkerBytes, '\0') {
  std::ranges::generate(sync_marker_, std::mt19937(std::random_device()()));
  header["avro.schema"] = schema_json;
  header["avro.codec"] = "deflate";
  file_.Fixed(kMagic);
  file_.Items(header, [&](const auto& entry) {
    file_.Bytes(entry.first);
    file_.Bytes(entry.second);
  });
  file_.Fixed(sync_marker_);
}

void ContainerWriter::EndRecord() {
  ++block_records_;
  if (block_.bytes().size() >= kWrittenBlockBytes) EndBlock();
}

void ContainerWriter::EndBlock() {
  if (block_records_ == 0) return;
  const std::string plain = std::exchange(block_.bytes(), {});
  const auto codec = DeflateCodec();
  std::string packed(codec->MaxCompressedLen(std::ssize(plain), Unsigned(plain)), '\0');
  packed.resize(Unwrap(codec->Compress(std::ssize(plain), Unsigned(plain), std::ssize(packed),
                                       Unsigned(packed.data()))));
  file_.Long(std::exchange(block_records_, 0));
  file_.Bytes(packed);
  file_.Fixed(sync_marker_);
}

std::string ContainerWriter::Finish() {
  EndBlock();
  return std::move(file_.bytes());
}

}  // namespace forage::avro
