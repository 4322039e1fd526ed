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

  // How to reach the server. Without a user or a password of its own, it takes this machine's
  // user and FORAGE_ENGINE_PASSWORD. Refuses, by name, a transport that is not built in.
  thrift::Service ToService(const std::map<std::string, std::string>& hadoop_properties) const;

  std::vector<std::string> authorities;
  std::string database;                           // May be empty.
  std::map<std::string, std::string> parameters;  // They may hold a password.
  std::vector<std::string> hiveconfs;             // Each is name=value.
  std::vector<std::string> hivevars;
};

}  // namespace forage
