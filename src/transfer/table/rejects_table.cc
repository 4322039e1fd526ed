#include "transfer/table/rejects_table.h"

#include "transfer/table/import_target.h"

namespace forage {
namespace {

Table TableForRejects(Warehouse& warehouse, const TableName& name,
                      const std::optional<Table>& existing, const Schema& columns) {
  const ImportRequest request{.target = name, .mode = ImportMode::kAppend};
  if (!existing) return PlanImportTarget(warehouse, request, {}, {.columns = columns}, {}).table;
  CheckMayImportInto(warehouse, request, *existing);
  for (const Column& column : columns) {
    if (FindColumn(AllColumns(*existing), column.name)) continue;
    throw Error({name.ToString(), "it is no table of rejects, as it has no column " + column.name,
                 "give --rejects a new name"});
  }
  return *existing;
}

}  // namespace

RejectsTable::RejectsTable(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                           const Schema& columns)
    : existing_(warehouse.catalog().FindTable(name)),
      table_(TableForRejects(warehouse, name, existing_, columns)),
      shaper_(columns, table_, {.has_chosen_columns = true}, warehouse.settings()),
      target_(OpenTargetTable(warehouse, transaction,
                              {.existing = existing_,
                               .keeps_rows = existing_.has_value(),
                               .write = {.table = table_,
                                         .refuses_null_lookalikes = true,
                                         .refuses_unlisted_files = true}})) {}

void RejectsTable::Write(const Batch& batch, std::int64_t first_row) {
  const std::lock_guard lock(mutex_);
  try {
    writer_->Write(shaper_.Shape(batch, first_row), first_row);
  } catch (const Error& error) {
    error.ThrowAt(table_.name.ToString());
  }
  rows_ += batch->num_rows();
}

std::int64_t RejectsTable::Stage() {
  if (rows_ > 0 || !existing_) target_->Stage();
  return rows_;
}

}  // namespace forage
