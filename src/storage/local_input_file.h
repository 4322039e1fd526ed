#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_buffer.h"
#include "storage/chunk_checksums.h"
#include "storage/descriptor.h"
#include "storage/file_system.h"

namespace forage {

// A file on this machine. If it has checksums, a read throws rather than return a damaged byte.
class LocalInputFile : public InputFile {
 public:
  explicit LocalInputFile(std::string path, bool checks = true);

  std::int64_t size_bytes() const override { return size_bytes_; }
  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override;

  bool HasChecksums() const { return checksums_.has_value(); }
  // Checks these bytes, before another library reads them.
  void Check(std::int64_t begin, std::int64_t end) const;

 private:
  // `into` starts where a chunk starts, and holds whole chunks.
  void ReadChunks(std::size_t first_chunk, std::span<char> into) const;
  void ReadPartOfChunk(std::int64_t offset, std::span<char> into) const;
  [[noreturn]] void FailAt(std::int64_t offset) const;

  Descriptor descriptor_;
  std::optional<ChunkChecksums> checksums_;
  std::int64_t size_bytes_;

  mutable std::mutex mutex_;  // Guards the three below.
  // The last chunk of which only a part was wanted. The next read usually wants the rest.
  mutable ByteBuffer held_;
  mutable std::optional<std::size_t> held_chunk_;
  // The chunks that have been held before, and so need no second check.
  mutable std::vector<bool> was_held_;
};

}  // namespace forage
