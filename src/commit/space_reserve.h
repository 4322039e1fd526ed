#pragma once

#include <cstdint>
#include <string>

#include "commit/store.h"

namespace forage {

// A file that holds disk space back, so that a commit which deletes data can write its journal and
// its catalog changes on a full disk. It exists only on a local file system. Nothing here throws.
class SpaceReserve {
 public:
  // With `releases`, the space is free while this lives.
  SpaceReserve(const Store& store, bool releases);
  // Takes back as much of the space as the disk has.
  ~SpaceReserve();
  SpaceReserve(const SpaceReserve&) = delete;
  SpaceReserve& operator=(const SpaceReserve&) = delete;

  // Dropping files and partitions takes a record about as long as those that added them.
  void GrowFor(std::int64_t record_bytes) { growth_bytes_ = record_bytes * kBytesPerRecordByte; }
  bool found_disk_full() const { return found_disk_full_; }

 private:
  static constexpr std::int64_t kBytesPerRecordByte = 6;

  void Refill() const;

  std::string path_;
  int descriptor_ = -1;
  std::int64_t growth_bytes_ = 0;
  bool found_disk_full_ = false;
};

}  // namespace forage
