#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/site_settings.h"

// The HiveServer2 that Hive's own configuration points to.
namespace forage {

// The URL of the one server that these hive.server2 properties describe. They come from
// hive-site.xml, or from what a server publishes in ZooKeeper.
std::string HiveServerUrl(const Settings& settings);

// Adds beeline-site.xml to the settings' hadoop_properties. Returns the engine that it implies, or
// else the one that hive-site.xml does. `origins` tells where each property came from.
std::optional<GivenSetting> ReadSiteEngine(Settings& settings,
                                           const std::map<std::string, std::string>& origins);

// The URL that beeline-site.xml keeps under a name, for `beeline -c NAME`.
std::string NamedBeelineUrl(const Settings& settings, const std::string& name);

}  // namespace forage
