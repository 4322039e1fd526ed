#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/innodb/data_file.h"

namespace forage::innodb {

// FLUSH TABLES ... FOR EXPORT on the connection's table: all its committed rows are in its files,
// no others are, and writers wait. It ends at Release(), or with the connection. Safe from any
// thread.
class ExportLock {
 public:
  // `files` are those that may be the table's. Until Release() nothing else may use the connection,
  // except through `while_locked`, which runs first and gives the files anew.
  ExportLock(mysql::Connection& connection, const std::vector<std::filesystem::path>& files,
             const std::function<std::vector<std::filesystem::path>()>& while_locked);

  // The files beside which the server has just written a .cfg, which proves that they are its own.
  const std::vector<std::filesystem::path>& files() const { return files_; }

  // The first is quick, and may learn of a loss seconds late. The second asks.
  void ThrowIfKnownLost() const;
  void ThrowIfLost();

  // Throws unless the lock was held throughout. Returns how long that was.
  std::chrono::duration<double> Release();

 private:
  void Acquire(bool is_partitioned);
  void Confirm(const std::string& sql);

  mysql::Connection& connection_;
  std::vector<std::filesystem::path> files_;
  std::map<std::filesystem::path, FileStamp> notes_;
  std::chrono::steady_clock::time_point asked_at_;
  std::mutex mutex_;
  bool is_released_ = false;
  std::atomic<bool> is_lost_ = false;
  std::jthread heartbeat_;
};

}  // namespace forage::innodb
