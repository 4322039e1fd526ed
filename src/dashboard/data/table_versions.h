#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>

#include "warehouse/warehouse.h"

namespace forage::dashboard {

struct TableVersion {
  std::uint64_t hash = 0;  // Of the definition, the partitions and the files.
  std::int64_t changed_seconds = 0;
};

// Give a snapshot's warehouse to have it match the rows that are read.
TableVersion VersionOf(Warehouse& warehouse, const Table& table);

// Tells cheaply whether tables have changed. Every commit passes through the journal's folder, so
// while that stands still a table is looked at only now and then, for files added by hand and
// other programs' commits. Safe from any thread.
class TableWatch {
 public:
  explicit TableWatch(const Settings& settings);

  const Store& store() const { return warehouse_.store(); }

  // Differs after any commit.
  std::uint64_t JournalStamp() const;
  bool AreCurrent(const std::map<TableName, TableVersion>& tables);

 private:
  struct Look {
    std::uint64_t hash = 0;
    std::uint64_t journal_stamp = 0;
    std::chrono::steady_clock::time_point good_until;
  };

  Look LookAt(const TableName& name, const Look& before, std::uint64_t journal_stamp);

  std::mutex warehouse_mutex_;
  std::mutex looks_mutex_;  // Held briefly, so that listing one table holds up no other.
  Warehouse warehouse_;
  std::filesystem::path journal_;
  std::map<TableName, Look> looks_;
};

}  // namespace forage::dashboard
