#include "connectors/hbase/store/mapped_table.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "connectors/hbase/cells/split_keys.h"

namespace forage::hbase {

std::string HBaseNameOf(const Table& table) {
  if (auto name = FindProperty(table.properties, kHBaseNameProperty)) return *std::move(name);
  // Hive folds the letter case of this older spelling only.
  if (const auto name = FindProperty(table.format.serde_properties, kHBaseNameProperty)) {
    return ToLower(*name);
  }
  return table.name.database == kDefaultDatabase ? table.name.table : table.name.ToString();
}

ColumnMapping MappingOf(const Table& table) {
  try {
    return ParseMapping(table.columns, EffectiveProperties(table.format, table.properties));
  } catch (const Error& error) {
    error.ThrowAt(ShownName(table.name));
  }
}

void CheckHBaseCluster(const Table& table, const Settings& settings) {
  const auto quorum =
      FindProperty(EffectiveProperties(table.format, table.properties), "hbase.zookeeper.quorum");
  if (!quorum) return;
  const auto host_of = [](std::string_view server) {
    return ToLower(Trim(server.substr(0, server.find_first_of(":?/"))));
  };
  for (const std::string& used : Split(ReplaceAll(settings.hbase, "hbase://", ""), ',')) {
    for (const std::string& named : Split(*quorum, ',')) {
      if (host_of(used) == host_of(named)) return;
    }
  }
  throw Error({ShownName(table.name),
               fmt::format("its hbase.zookeeper.quorum is {}, which is not the HBase in use",
                           Quoted(*quorum)),
               "first SET hbase.zookeeper.quorum to the same, or remove the property"});
}

std::optional<std::string> PropertyInAnyCase(const Table& table, std::string_view name) {
  for (const auto& [key, value] : EffectiveProperties(table.format, table.properties)) {
    if (EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

Compression CompressionOf(const Table& table) {
  const std::string name = PropertyInAnyCase(table, kCompressionProperty).value_or("NONE");
  if (const auto compression = FindCompression(name)) return *compression;
  throw Error({.cause = "the COMPRESSION " + Quoted(name) + " is not supported",
               .fix = "use NONE, SNAPPY or GZ"});
}

HBaseTarget HBaseTargetOf(const Table& table, bool is_new) {
  HBaseTarget target{.table = HBaseNameOf(table), .may_create = is_new};
  if (!is_new) return target;
  target.compression = CompressionOf(table);
  target.attributes[kHBaseOwnerProperty] =
      FindProperty(table.properties, kHBaseOwnerProperty).value_or("");
  try {
    if (const auto keys = PropertyInAnyCase(table, kSplitKeysProperty)) {
      target.split_keys = ParseSplitKeys(*keys);
    }
  } catch (const Error& error) {
    error.ThrowAt(kSplitKeysProperty);
  }
  return target;
}

}  // namespace forage::hbase
