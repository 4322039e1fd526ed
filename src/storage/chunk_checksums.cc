#include "storage/chunk_checksums.h"

#include <absl/crc/crc32c.h>
#include <crc32c/crc32c.h>

#include "base/byte_buffer.h"

namespace forage {
namespace {

// ext4 has 4 kB for all the extended attributes of a file.
constexpr std::size_t kChunksInAttribute = 896;
// A reader holds one chunk in memory.
constexpr std::int64_t kChunkBytesMax = 4 << 20;
// Some tools keep a modification time as a double, or in microseconds, when they copy a file.
constexpr std::int64_t kTimeToleranceNanos = 1000;

// A record is this header, the chunks' checksums, and a checksum of both, all little-endian.
struct ChecksumHeader {
  std::uint32_t version = 1;
  std::uint32_t chunk_bytes = 0;
  std::int64_t size_bytes = 0;
  std::int64_t modified_nanos = 0;
};

std::uint32_t ChecksumOf(std::string_view bytes, std::uint32_t of_earlier_bytes = 0) {
  return crc32c::Extend(of_earlier_bytes, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                        bytes.size());
}

}  // namespace

void ChunkChecksums::Add(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::int64_t filled = size_bytes_ % chunk_bytes_;
    if (filled == 0) {
      if (chunk_count() == kChunksInAttribute && chunk_bytes_ < kChunkBytesMax) JoinPairsOfChunks();
      checksums_.push_back(0);
    }
    const std::string_view piece = bytes.substr(0, chunk_bytes_ - filled);
    checksums_.back() = ChecksumOf(piece, checksums_.back());
    size_bytes_ += std::ssize(piece);
    bytes.remove_prefix(piece.size());
  }
}

void ChunkChecksums::JoinPairsOfChunks() {
  const std::size_t pairs = checksums_.size() / 2;
  for (std::size_t i = 0; i < pairs; ++i) {
    checksums_[i] = static_cast<std::uint32_t>(absl::ConcatCrc32c(
        absl::crc32c_t(checksums_[2 * i]), absl::crc32c_t(checksums_[2 * i + 1]), chunk_bytes_));
  }
  checksums_.resize(pairs);
  chunk_bytes_ *= 2;
}

bool ChunkChecksums::Matches(std::size_t chunk, std::string_view bytes) const {
  return ChecksumOf(bytes) == checksums_[chunk];
}

std::string ChunkChecksums::ToRecord(std::int64_t modified_nanos) const {
  ByteBuffer record;
  record.AppendValue(ChecksumHeader{.chunk_bytes = static_cast<std::uint32_t>(chunk_bytes_),
                                    .size_bytes = size_bytes_,
                                    .modified_nanos = modified_nanos});
  for (const std::uint32_t checksum : checksums_) record.AppendValue(checksum);
  record.AppendValue(ChecksumOf(record.view()));
  return std::string(record.view());
}

std::optional<ChunkChecksums> ChunkChecksums::FromRecord(std::string_view record,
                                                         std::int64_t size_bytes,
                                                         std::int64_t modified_nanos) {
  constexpr std::size_t kChecksumBytes = sizeof(std::uint32_t);
  if (record.size() < sizeof(ChecksumHeader) + kChecksumBytes) return std::nullopt;
  record.remove_suffix(kChecksumBytes);
  if (ChecksumOf(record) != LoadUnaligned<std::uint32_t>(record.end())) return std::nullopt;
  const auto header = LoadUnaligned<ChecksumHeader>(record.data());
  record.remove_prefix(sizeof header);
  if (header.version != ChecksumHeader().version || header.size_bytes != size_bytes ||
      header.modified_nanos <= modified_nanos - kTimeToleranceNanos ||
      header.modified_nanos >= modified_nanos + kTimeToleranceNanos || header.chunk_bytes == 0 ||
      header.chunk_bytes > kChunkBytesMax) {
    return std::nullopt;
  }
  const std::size_t count = (size_bytes + header.chunk_bytes - 1) / header.chunk_bytes;
  if (record.size() != count * kChecksumBytes) return std::nullopt;
  ChunkChecksums parsed;
  parsed.size_bytes_ = size_bytes;
  parsed.chunk_bytes_ = header.chunk_bytes;
  for (std::size_t i = 0; i < count; ++i) {
    parsed.checksums_.push_back(LoadUnaligned<std::uint32_t>(&record[i * kChecksumBytes]));
  }
  return parsed;
}

}  // namespace forage
