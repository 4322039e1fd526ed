#include "transfer/target/target_table.h"

#include <fmt/format.h>

#include "catalog/iceberg_table.h"
#include "transfer/target/folder_target.h"
#include "transfer/target/iceberg_target.h"
#include "warehouse/table_files.h"

namespace forage {

bool HoldsAnyRow(Warehouse& warehouse, const Table& table) {
  return (IsIceberg(table) && HasMoreRowsThanDeletes(warehouse, table)) ||
         HoldsData(warehouse, table);
}

Error EmptyOverwrite(const TableName& table, std::string_view what) {
  return Error(
      {.place = table.ToString(),
       .cause = fmt::format("the source has no rows, so overwriting would empty the {}", what),
       .fix = "add --force if that is meant"});
}

std::unique_ptr<TargetTable> OpenTargetTable(Warehouse& warehouse, Transaction& transaction,
                                             TargetPlan plan) {
  const auto open = IsIceberg(plan.write.table) ? OpenIcebergTarget : OpenFolderTarget;
  return open(warehouse, transaction, std::move(plan));
}

}  // namespace forage
