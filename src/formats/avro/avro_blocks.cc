#include "formats/avro/avro_blocks.h"

#include <algorithm>
#include <utility>

#include "base/cancellation.h"

namespace forage::avro {
namespace {

constexpr std::int64_t kMarkerBytes = kSyncMarkerBytes;

}  // namespace

BlockReader::BlockReader(const InputFile& file, std::int64_t begin_byte, std::int64_t end_byte)
    : file_(file), end_byte_(end_byte) {
  ReadHeader();
  codec_ = header_.BlockCodec();
  if (begin_byte <= position_ - kMarkerBytes) return;
  position_ = std::min(begin_byte, file.size_bytes());
  SkipPastMarker();
}

std::string_view BlockReader::Window(std::size_t size) {
  constexpr std::size_t kReadAheadMaxBytes = 2 << 20;
  const auto left = static_cast<std::size_t>(file_.size_bytes() - position_);
  const auto offset = static_cast<std::size_t>(position_ - window_start_);
  if (offset + std::min(size, left) <= window_.size()) return window_.view().substr(offset);
  ThrowIfCancelled();
  size = std::min(std::max(size, read_ahead_bytes_), left);
  read_ahead_bytes_ = std::min(4 * read_ahead_bytes_, kReadAheadMaxBytes);
  window_.Truncate(0);
  char* room = window_.Room(size);
  if (file_.ReadAt(position_, {room, size}) != size) ThrowDamaged();
  window_.Keep(room + size);
  window_start_ = position_;
  return window_.view();
}

// Nothing states the header's size, so it is tried on more and more bytes.
void BlockReader::ReadHeader() {
  constexpr std::size_t kHeaderMaxBytes = 64 << 20;
  for (std::size_t size = read_ahead_bytes_;; size *= 8) {
    const std::string_view bytes = Window(size);
    try {
      Decoder in(bytes);
      header_ = Header::Read(in);
      position_ = std::ssize(bytes) - std::ssize(in.rest());
      return;
    } catch (const Error&) {
      if (!bytes.starts_with(kMagic) || bytes.size() < size || size >= kHeaderMaxBytes) throw;
    }
  }
}

void BlockReader::SkipPastMarker() {
  while (position_ < end_byte_) {
    const std::string_view bytes = Window(2 * kSyncMarkerBytes);
    if (const std::size_t found = bytes.find(header_.sync_marker); found < bytes.size()) {
      position_ += static_cast<std::int64_t>(found) + kMarkerBytes;
      return;
    }
    if (position_ + std::ssize(bytes) == file_.size_bytes()) break;
    position_ += std::ssize(bytes) - kMarkerBytes;
  }
  position_ = file_.size_bytes();
}

std::optional<Block> BlockReader::Next() {
  if (position_ == file_.size_bytes() || position_ - kMarkerBytes >= end_byte_) return std::nullopt;
  Decoder start(Window(2 * kLongMaxBytes));
  start.Long();
  const auto size = static_cast<std::size_t>(start.Long());
  if (size > kBlockMaxBytes) ThrowDamaged();
  const std::string_view bytes = Window(2 * kLongMaxBytes + size + kSyncMarkerBytes);
  Decoder in(bytes);
  const Block block = header_.ReadBlock(in);
  position_ += std::ssize(bytes) - std::ssize(in.rest());
  return block;
}

Decoder BlockReader::Records(const Block& block) {
  // Only a record of nothing but nulls takes no bytes, and such a block is small too.
  constexpr std::int64_t kEmptyRecordsMax = 1 << 20;
  const std::string_view bytes = Decompress(codec_, block.packed, plain_);
  if (block.records > std::max<std::int64_t>(std::ssize(bytes), kEmptyRecordsMax)) ThrowDamaged();
  return Decoder(bytes);
}

std::string BlockEncoder::Header() const {
  Encoder out;
  header_.Write(out);
  return std::move(out.bytes());
}

void BlockEncoder::AppendRows(std::span<const std::string_view> pieces, ByteBuffer& out) const {
  constexpr std::size_t kBlockBytes = 128 << 10;
  constexpr std::int64_t kBlockRecordsMax = 1 << 17;
  ByteBuffer records;
  ByteBuffer packed;
  std::int64_t count = 0;
  const auto end_block = [&] {
    AppendBlock({std::exchange(count, 0), Compress(codec_, records.view(), packed)}, out);
    records.Truncate(0);
  };
  for (std::string_view rows : pieces) {
    while (!rows.empty()) {
      const auto size = LoadUnaligned<std::uint32_t>(rows.data());
      records.Append(rows.substr(sizeof size, size));
      rows.remove_prefix(sizeof size + size);
      if (++count == kBlockRecordsMax || records.size() >= kBlockBytes) end_block();
    }
  }
  if (count > 0) end_block();
}

void BlockEncoder::AppendBlock(const Block& block, ByteBuffer& out) const {
  Encoder framed;
  framed.bytes().reserve(2 * kLongMaxBytes + block.packed.size() + kSyncMarkerBytes);
  header_.WriteBlock(block, framed);
  out.Append(framed.bytes());
}

void FileWriter::Write(std::string_view bytes) {
  if (file_.size_bytes() == 0) file_.Write(blocks_.Header());
  file_.Write(bytes);
}

void FileWriter::AddRows(std::string_view rows) {
  ByteBuffer out;
  blocks_.AppendRows({&rows, 1}, out);
  Write(out.view());
}

void FileWriter::AddBlock(const Block& block) {
  ByteBuffer out;
  blocks_.AppendBlock(block, out);
  Write(out.view());
}

void FileWriter::Flush() {
  Write("");
  file_.Flush();
}

}  // namespace forage::avro
