#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "types/hive_type.h"

namespace forage::mysql {

// How the scratch names for this table start.
std::string ScratchPrefix(const std::string& table);

// A table that is filled under a scratch name, and dropped unless it is then published.
class NewTable {
 public:
  // For the connection's table. The caller holds that table's export lock, so the scratch tables
  // that it finds are those of killed runs, and it drops them. `key` and `comment` may be empty.
  NewTable(Connection& connection, const Schema& schema, const std::vector<std::string>& key,
           const std::string& comment);
  ~NewTable();
  NewTable(const NewTable&) = delete;
  NewTable& operator=(const NewTable&) = delete;

  const std::string& scratch_name() const { return scratch_name_; }
  void Publish();

 private:
  void Create(const Schema& schema, const std::vector<std::string>& key,
              const std::string& comment);
  void Drop();

  Connection& connection_;
  std::string scratch_name_;
  bool is_published_ = false;
};

}  // namespace forage::mysql
