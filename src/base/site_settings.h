#pragma once

#include <map>
#include <string>

#include "base/settings.h"

namespace forage {

struct GivenSetting {
  std::string value;
  std::string place;
};

// Reads the site files in HADOOP_CONF_DIR, HIVE_CONF_DIR and HBASE_CONF_DIR (or HBASE_HOME/conf)
// into the settings' hadoop_properties, and adds to `given` the settings that it lacks and that
// they imply.
void ReadSiteFiles(Settings& settings, std::map<std::string, GivenSetting>& given);

// With ${other.property} and ${env.NAME} filled in. Empty if it is not set.
std::string HadoopProperty(const Settings& settings, const std::string& name);

// The filesystem setting that reaches a Hadoop URI, going by the site files.
std::string FileSystemOf(const Settings& settings, const std::string& uri);

inline constexpr int kZooKeeperPort = 2181;

// A list such as "a, b:2182" as "a:PORT,b:2182". An empty `port` stands for the usual one.
std::string ZooKeeperServers(const std::string& quorum, const std::string& port);

// The hbase setting that the site files imply, or empty.
std::string SiteHbaseUrl(const Settings& settings);

}  // namespace forage
