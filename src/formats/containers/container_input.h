#pragma once

#include <cstdint>
#include <string_view>

#include "formats/containers/container_header.h"
#include "formats/containers/writables.h"
#include "storage/file_system.h"

namespace forage {

// Reads one range of a container. The range owns the rows from its first sync mark up to the first
// mark beyond it, so ranges that cover a file read each row once.
class ContainerInput {
 public:
  // The file and the header must outlive it.
  ContainerInput(const InputFile& file, const ContainerHeader& header, std::int64_t begin_byte,
                 std::int64_t end_byte);

  // Call it before each record or block. It passes a sync mark, and is false at the range's end.
  bool HasNext();

  // Valid until the next call of any method.
  std::string_view Take(std::size_t size);
  std::uint32_t TakeLength() { return WritableInput(Take(4)).BigEndian<std::uint32_t>(); }
  std::size_t TakeVLong();
  // Does not read the bytes.
  void Skip(std::size_t size);

  std::int64_t offset() const { return offset_; }

 private:
  // Fewer bytes only where the file ends.
  std::string_view Peek(std::size_t size);
  void SeekSyncMark();

  const InputFile& file_;
  std::string_view sync_mark_;
  std::int64_t offset_;
  std::int64_t end_byte_;
  std::int64_t size_bytes_;
  ByteBuffer buffer_;
  std::int64_t buffer_offset_ = 0;
};

}  // namespace forage
