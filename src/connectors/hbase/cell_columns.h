#pragma once

#include <optional>
#include <vector>

#include "connectors/hbase/hbase_output.h"
#include "engine/engine.h"

namespace forage::hbase {

// Arranges a read's columns as a load takes them: the mapping's, and then the rank.
class CellColumns {
 public:
  CellColumns(const Settings& settings, const SourceDefinition& source,
              const OutputRequest& request);

  const Schema& mapped() const { return mapped_; }
  const HiveType& rank_type() const { return rank_type_; }

  // Safe from any thread.
  Batch Arrange(const Batch& batch) const;

 private:
  std::size_t Find(const std::string& flag, const std::string& text);

  const Schema input_;
  Schema available_;  // The input's columns, and then the expressions'.
  std::vector<hiveql::TranslatedExpression> expressions_;
  std::optional<Calculator> calculator_;
  std::vector<std::size_t> picks_;
  Schema mapped_;
  HiveType rank_type_;
  std::shared_ptr<arrow::Schema> output_;
};

}  // namespace forage::hbase
