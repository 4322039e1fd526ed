#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/settings.h"
#include "connectors/hbase/cells/mapping.h"
#include "connectors/hbase/client.h"
#include "warehouse/table_store.h"

namespace forage::hbase {

// A mapped table's rows in the order of their keys: those with a cell in any mapped column.
// A split is what one region holds of one range of keys.
class HBaseScan : public StoreScan {
 public:
  HBaseScan(const Settings& settings, const hiveql::QueryScan& scan);

  std::size_t SplitCount() const override { return splits_.size(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) override;

  std::optional<std::int64_t> SizeBytes() const override { return std::nullopt; }
  std::optional<std::int64_t> EstimatedRows() const override;
  std::string Description() const override;
  std::vector<std::string> Notes() const override;

 private:
  Client client_;
  TableName name_;
  ColumnMapping mapping_;
  std::vector<std::size_t> used_columns_;
  std::vector<KeyRange> ranges_;
  std::vector<KeyRange> splits_;
  std::atomic<bool> met_invalid_text_ = false;
};

}  // namespace forage::hbase
