#pragma once

#include <atomic>
#include <cstdint>

#include "connectors/hbase/cells/row_packer.h"
#include "connectors/hbase/load/hbase_load.h"
#include "storage/sort/row_sorter.h"

namespace forage::hbase {

// Packs rows into the sorter. All the arguments must outlive it.
class RowIntake : public Sink {
 public:
  RowIntake(const HBaseLoad& load, std::function<RowPacker()> new_packer, RowSorter& sorter);

  std::unique_ptr<BatchWriter> NewWriter() override;
  // Finishes the sorter. Unless the rule is kRefuse, it then holds one row of each key.
  void Finish();

  std::int64_t read_rows() const { return read_rows_; }
  std::int64_t empty_rows() const { return empty_rows_; }

 private:
  class Writer;

  const HBaseLoad& load_;
  std::function<RowPacker()> new_packer_;
  RowSorter& sorter_;
  std::atomic<std::int64_t> read_rows_ = 0;
  std::atomic<std::int64_t> empty_rows_ = 0;
};

}  // namespace forage::hbase
