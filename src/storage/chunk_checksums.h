#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// A CRC32C for each chunk of a file. The chunks grow with the file, so that the record of a file of
// up to 3.5 GB fits in an extended attribute.
class ChunkChecksums {
 public:
  // Takes in the file's next bytes.
  void Add(std::string_view bytes);

  std::int64_t size_bytes() const { return size_bytes_; }
  // The last chunk may be shorter.
  std::int64_t chunk_bytes() const { return chunk_bytes_; }
  std::size_t chunk_count() const { return checksums_.size(); }
  bool Matches(std::size_t chunk, std::string_view bytes) const;

  // The stored form, which holds the file's size and modification time too.
  std::string ToRecord(std::int64_t modified_nanos) const;
  // Nothing if the record is damaged, or was made for a file of another size or time.
  static std::optional<ChunkChecksums> FromRecord(std::string_view record, std::int64_t size_bytes,
                                                  std::int64_t modified_nanos);

 private:
  void JoinPairsOfChunks();

  std::int64_t size_bytes_ = 0;
  std::int64_t chunk_bytes_ = 16 << 10;
  std::vector<std::uint32_t> checksums_;
};

}  // namespace forage
