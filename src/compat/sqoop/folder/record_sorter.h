#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "storage/file_system.h"

namespace forage {

// Sorts records by the bytes of their keys, and spills what does not fit its memory.
class RecordSorter {
 public:
  struct Record {
    std::string_view key;
    bool is_old = false;  // Such a record comes after the others of its key.
    std::string_view row;
    std::string_view spelling;  // Of the key as it was written, where `key` is its weight.
  };

  // `scratch` is an empty folder.
  RecordSorter(FileSystem& files, Path scratch, std::size_t memory_bytes = 64 << 20)
      : files_(files), scratch_(std::move(scratch)), memory_bytes_(memory_bytes) {}

  void Add(const Record& record);
  // Call it once, after the last Add().
  void ForEach(const std::function<void(const Record&)>& take);

 private:
  void ForEachHeld(const std::function<void(const Record&)>& take);
  void Spill();

  FileSystem& files_;
  Path scratch_;
  std::size_t memory_bytes_;
  ByteBuffer held_;
  std::vector<std::size_t> offsets_;
  std::vector<Path> runs_;
};

}  // namespace forage
