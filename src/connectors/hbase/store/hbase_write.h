#pragma once

#include <memory>

#include "warehouse/table_store.h"

namespace forage::hbase {

// Says which of an INSERT's rows of one key goes to HBase.
inline constexpr KnownSetting kDuplicateKeysSetting = {"forage.hbase.duplicates",
                                                       "error|first|last"};

// A load sorts, so a query's order matters only in choosing among rows of one key.
WriteOrder OrderOfLoads(const StoreContext& context);

// Sorts an INSERT's rows into HFiles, which Publish() hands over. With `is_new`, the load creates
// HBase's table and chooses its regions.
std::unique_ptr<StoreWrite> NewHBaseWrite(const StoreContext& context, const TableWrite& write,
                                          bool is_new);

}  // namespace forage::hbase
