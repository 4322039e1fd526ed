#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "net/thrift/connection.h"

namespace forage {

// [jdbc:]hive2://host:port,host:port/database;name=value?setting=value#variable=value
struct Hive2Url {
  static Hive2Url Parse(std::string_view url);

  // The name's letter case is ignored, so that SSL=true never passes for no encryption.
  std::string Parameter(std::string_view name, std::string_view otherwise = "") const;
  // If so, the authorities are ZooKeeper's, and it lists the servers.
  bool UsesZooKeeper() const;

  // Refuses what can be seen to be wrong or unsupported without connecting.
  void Check(const std::map<std::string, std::string>& hadoop_properties) const;
  // How to reach the authorities as servers. Without a user or a password of its own, it takes this
  // machine's user and FORAGE_ENGINE_PASSWORD.
  thrift::Service ToService(const std::map<std::string, std::string>& hadoop_properties) const;

  std::vector<std::string> authorities;
  std::string database;                           // May be empty.
  std::map<std::string, std::string> parameters;  // They may hold a password.
  std::vector<std::string> hiveconfs;             // Each is name=value.
  std::vector<std::string> hivevars;
};

}  // namespace forage
