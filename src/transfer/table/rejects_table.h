#pragma once

#include <mutex>

#include "transfer/table/import_plan.h"
#include "transfer/target/target_table.h"

namespace forage {

// The table that keeps what could not become rows. Safe from any thread.
class RejectsTable : public BatchWriter {
 public:
  // The transaction must hold the table.
  RejectsTable(Warehouse& warehouse, Transaction& transaction, const TableName& name,
               const Schema& columns);

  const Table& table() const { return table_; }

  void Write(const Batch& batch, std::int64_t first_row) override;
  // Adds them, or else a table that is missing, to the transaction. Returns their number.
  std::int64_t Stage();

 private:
  const std::optional<Table> existing_;
  const Table table_;
  const RowShaper shaper_;
  const std::unique_ptr<TargetTable> target_;
  const std::unique_ptr<BatchWriter> writer_ = target_->NewWriter();
  std::mutex mutex_;
  std::int64_t rows_ = 0;
};

}  // namespace forage
