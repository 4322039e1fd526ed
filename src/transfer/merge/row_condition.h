#pragma once

#include <string>
#include <vector>

#include "transfer/query.h"
#include "types/row_filter.h"

namespace forage {

// A HiveQL condition over the columns of a schema.
class RowCondition {
 public:
  RowCondition(const Settings& settings, const Schema& schema, const std::string& text);

  const std::vector<std::size_t>& used_columns() const { return expression_.used_columns; }
  RowMask Matches(const Batch& batch) const;

 private:
  hiveql::TranslatedExpression expression_;
  Calculator calculator_;
};

}  // namespace forage
