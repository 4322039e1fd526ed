#include "transfer/verify/stored_input.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "hiveql/syntax/parser.h"
#include "transfer/query.h"
#include "transfer/table/table_input.h"
#include "warehouse/table_scan.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

class StoredRead : public Read {
 public:
  StoredRead(Warehouse& warehouse, const StoredSelection& selection) {
    const TableName& name = selection.table;
    snapshot_.emplace(warehouse.store(), name);
    table_ = snapshot_->catalog().GetTable(name);
    std::vector<Partition> partitions = snapshot_->catalog().ListPartitions(name);
    // A plain scan would give the default partition's name in place of NULL.
    const bool has_default_partition = std::ranges::any_of(partitions, [](const Partition& each) {
      return std::ranges::count(each.values, kDefaultPartitionValue) > 0;
    });
    if (!IsNativeTable(table_) || has_default_partition || !selection.where.empty() ||
        !selection.columns.empty()) {
      snapshot_.reset();  // The query takes its own.
      hiveql::Query query = TableQuery(name, selection.columns, "");
      if (!selection.where.empty()) {
        query.select->where =
            hiveql::ParseExpressionText({.text = selection.where, .name = selection.where_flag});
      }
      rows_ = &query_.emplace(warehouse, query, name.database, RowOrder::kAny).rows();
      return;
    }
    AssumeBinaryTimes(warehouse.catalog(), table_.properties);
    rows_ = &scan_.emplace(snapshot_->files(),
                           TableRead{.table = table_,
                                     .partitions = std::move(partitions),
                                     .columns = AllColumnNames(table_),
                                     .timezone = warehouse.settings().timezone,
                                     .transactions = snapshot_->catalog().Transactions()});
  }

  const Table& table() const { return table_; }

  void Start(const Schema& /*wanted*/) override {}
  const Schema& schema() const override { return rows_->schema(); }
  std::size_t SplitCount() const override { return rows_->SplitCount(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return rows_->OpenSplit(index);
  }
  void Abort() override { rows_->Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override { return rows_->EstimatedRows(); }
  std::vector<std::string> Notes() const override { return rows_->Notes(); }

 private:
  std::optional<ReadSnapshot> snapshot_;
  Table table_;
  std::optional<TableScan> scan_;
  std::optional<WarehouseQuery> query_;
  Source* rows_ = nullptr;  // One of those two.
};

class StoredInput : public Input {
 public:
  explicit StoredInput(StoredSelection selection) : selection_(std::move(selection)) {
    const TableName& name = selection_.table;
    facts_.is_database = name.table.empty();
    facts_.name = facts_.is_database ? name.database : name.ToString();
    facts_.noun = "a table of the warehouse";
    facts_.columns = selection_.columns;
    facts_.is_filtered = !selection_.where.empty();
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& /*plan*/) override {
    return std::make_unique<StoredRead>(warehouse, selection_);
  }

  std::vector<SourceTable> ListTables(Warehouse& warehouse) override {
    return TablesOfDatabase(warehouse.catalog(), selection_.table.database);
  }

  std::unique_ptr<Input> OfTable(const std::string& name) const override {
    StoredSelection selection = selection_;
    selection.table.table = name;
    return NewStoredInput(std::move(selection));
  }

 private:
  const StoredSelection selection_;
};

}  // namespace

std::unique_ptr<Input> NewStoredInput(StoredSelection selection) {
  return std::make_unique<StoredInput>(std::move(selection));
}

const Table* StoredTableOf(const Read& read) {
  const auto* stored = dynamic_cast<const StoredRead*>(&read);
  return stored != nullptr ? &stored->table() : nullptr;
}

}  // namespace forage
