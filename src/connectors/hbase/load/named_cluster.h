#pragma once

#include <string>

#include "base/settings.h"
#include "formats/storage_format.h"

namespace forage::hbase {

// The HBase that a script names with hbase.zookeeper.quorum, or else that of the setting hbase.
std::string HBaseNamedBy(const Properties& properties, Settings settings);

}  // namespace forage::hbase
