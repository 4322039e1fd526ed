#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace forage {

// Each setting comes from its FORAGE_ variable, else from config.yaml in the home, else from its
// default. docs/settings.md lists them.
struct Settings {
  std::filesystem::path home;
  std::filesystem::path filesystem_root;  // The folder that paths with no scheme lie in.
  // These are URLs of a cluster's servers. Each is empty for forage's own, on this machine.
  std::string filesystem;
  std::string catalog;
  std::string engine;
  std::string hbase;
  // For Java functions: the folders of Java and of Hive. Empty to use JAVA_HOME and HIVE_HOME.
  std::string java_home;
  std::string hive_home;
  std::string warehouse = "/user/hive/warehouse";
  std::string timezone;  // Empty for the machine's.
  std::chrono::seconds lock_timeout = std::chrono::hours(1);
  std::chrono::hours trash_hours{24};
  std::optional<std::int64_t> memory_limit_bytes;
  // How long a lock on a cluster's file system outlives a holder that has gone silent.
  std::chrono::seconds lease_time = std::chrono::minutes(1);
  // Those of the site files in HADOOP_CONF_DIR, HIVE_CONF_DIR and HBASE_CONF_DIR.
  std::map<std::string, std::string> hadoop_properties;
  // By name, for those that were given: the variable, or the file and line.
  std::map<std::string, std::string> origins;
};

const std::vector<std::string>& SettingNames();

// The defaults for a home, with no file or variable read.
Settings DefaultSettings(const std::filesystem::path& home);

Settings LoadSettings();

// What a query may use before it spills: the setting, or half of what this process may have.
std::int64_t MemoryLimitBytes(const Settings& settings);

}  // namespace forage
