#pragma once

#include <string>

#include "warehouse/table_store.h"

namespace forage::iceberg {

// Makes a Hive table an Iceberg table with the same rows and checkpoints, and commits the
// transaction, which holds the table. `properties` are added to its own. It returns what it did.
std::string ConvertToIceberg(const StoreContext& context, Transaction& transaction,
                             const Table& table, const Properties& properties);

}  // namespace forage::iceberg
