#pragma once

#include "warehouse/table_store.h"

namespace forage::hbase {

// Hive tables whose rows are in HBase, recorded as Hive records them. Their folders hold nothing.
const TableStore& HBaseStore();

}  // namespace forage::hbase
