#include "iceberg/table/upkeep/iceberg_upkeep.h"

#include "catalog/iceberg_table.h"
#include "iceberg/table/upkeep/compaction.h"
#include "iceberg/table/upkeep/history.h"

namespace forage::iceberg {
namespace {

class Upkeep : public TableUpkeep {
 public:
  CompactSummary Compact(Warehouse& warehouse, const CompactRequest& request) const override {
    // Followers ask after each commit. Whether a table gets such steps is for TidyIfDue() to say.
    if (request.is_gradual) {
      TidyIfDue(warehouse, request.table);
      return {};
    }
    Transaction transaction(warehouse.store(), {TableResource(request.table)},
                            {.description = "forage compact " + ShownName(request.table)});
    return CompactFiles(warehouse, transaction, GetIcebergTable(warehouse, request.table), request);
  }

  void Tidy(Warehouse& warehouse, const Table& table) const override {
    iceberg::Tidy(warehouse, table);
  }

  EraseSummary Erase(Warehouse& warehouse, const CompactRequest& request) const override {
    return iceberg::Erase(warehouse, request);
  }

  std::string Maintain(const StoreContext& context, Transaction& transaction, const Table& table,
                       const hiveql::MaintainTable& what) const override {
    return iceberg::Maintain(context, transaction, table, what);
  }

  std::vector<ListedSnapshot> ListSnapshots(Warehouse& warehouse,
                                            const Table& table) const override {
    return iceberg::ListSnapshots(warehouse, table);
  }

  std::optional<std::string> RollBack(Warehouse& warehouse, const TableName& table,
                                      std::optional<std::int64_t> snapshot_id,
                                      bool force) const override {
    return iceberg::RollBack(warehouse, table, snapshot_id, force);
  }
};

}  // namespace

const TableUpkeep& IcebergUpkeep() {
  static const Upkeep kUpkeep;
  return kUpkeep;
}

Table GetIcebergTable(Warehouse& warehouse, const TableName& name) {
  Table table = warehouse.catalog().GetTable(name);
  if (IsIceberg(table)) return table;
  throw Error({.cause = ShownName(name) + " is no longer an Iceberg table"});
}

}  // namespace forage::iceberg
