#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>

#include "catalog/metastore/metastore_client.h"

namespace forage {

// The Metastore's exclusive lock on tables, which every Iceberg writer takes to swap a pointer.
// The caller must be the only forage that may write them, as it ends the locks of all others.
class MetastoreLock {
 public:
  MetastoreLock(MetastoreClient& client, const std::set<TableName>& tables,
                std::chrono::seconds timeout);
  ~MetastoreLock() { Release(); }
  MetastoreLock(const MetastoreLock&) = delete;
  MetastoreLock& operator=(const MetastoreLock&) = delete;

  // Throws a TransientError if the lock has run out. Call it before each change.
  void Heartbeat();

 private:
  void Acquire(std::chrono::seconds timeout);
  void EndLocksOfDeadWriters();
  void Release() noexcept;

  MetastoreClient& client_;
  const std::set<TableName> tables_;
  std::optional<std::int64_t> id_;
};

}  // namespace forage
