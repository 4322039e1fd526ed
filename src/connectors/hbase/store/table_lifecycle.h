#pragma once

#include <functional>
#include <vector>

#include "warehouse/table_store.h"

// What CREATE, ALTER and DROP do in HBase.
namespace forage::hbase {

// Creates HBase's table, or for an external table checks it, and then runs `commit`. If that fails,
// what was created is dropped. With `is_filled`, a load in `commit` chooses the regions.
void CreateInHBase(const StoreContext& context, Table& table, bool is_filled,
                   const std::function<void()>& commit);

// Refuses new properties that would do nothing, or that do not fit HBase's table.
void CheckHBaseAlteration(const StoreContext& context, const Table& before, const Table& after);

// As TableStore::PlanDrop(). Only the tables that forage created for these go from HBase.
std::function<void()> PlanDropInHBase(const StoreContext& context,
                                      const std::vector<Table>& tables);

}  // namespace forage::hbase
