#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "iceberg/format/manifest.h"

namespace forage::iceberg {

// Counts what a snapshot adds and removes, under the names that Java's library gives the counts.
class SnapshotSummary {
 public:
  void Add(const DataFile& file) { Count(file, added_); }
  void Remove(const DataFile& file) { Count(file, removed_); }

  // With the operation, and with each total that the parent has. The parent may be null.
  Properties Finish(const Snapshot* parent, bool is_rewrite);

 private:
  using Counts = std::map<std::string, std::int64_t>;

  static void Count(const DataFile& file, Counts& counts);

  Counts added_;
  Counts removed_;
};

}  // namespace forage::iceberg
