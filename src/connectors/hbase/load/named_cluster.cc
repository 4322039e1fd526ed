#include "connectors/hbase/load/named_cluster.h"

#include "base/site_settings.h"
#include "base/text.h"

namespace forage::hbase {

std::string HBaseNamedBy(const Properties& properties, Settings settings) {
  constexpr const char* kQuorum = "hbase.zookeeper.quorum";
  if (Trim(FindProperty(properties, kQuorum).value_or("")).empty()) return settings.hbase;
  for (const char* name : {kQuorum, "hbase.zookeeper.property.clientPort"}) {
    if (const auto value = FindProperty(properties, name))
      settings.hadoop_properties[name] = *value;
  }
  const auto znode = FindProperty(properties, "zookeeper.znode.parent");
  return SiteHbaseUrl(settings) + (znode ? "?znode=" + *znode : "");
}

}  // namespace forage::hbase
