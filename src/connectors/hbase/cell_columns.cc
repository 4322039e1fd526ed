#include "connectors/hbase/cell_columns.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/interface/row_expression.h"
#include "types/arrow_form.h"
#include "types/projection.h"

namespace forage::hbase {

CellColumns::CellColumns(const Settings& settings, const SourceDefinition& source,
                         const OutputRequest& request)
    : input_(source.columns),
      available_(input_),
      picks_(AllPositions(input_.size() - source.helper_columns)) {
  if (!request.key.empty()) {
    const std::size_t key = Find("--key", request.key);
    std::erase(picks_, key);
    const std::size_t position = KeyPosition(Split(request.mapping, ',')).value_or(0);
    picks_.insert(picks_.begin() + std::min(position, picks_.size()), key);
  }
  for (const std::size_t index : picks_) mapped_.push_back(available_[index]);
  Schema output = mapped_;
  if (!request.rank.empty()) {
    picks_.push_back(Find("--keep", request.rank));
    rank_type_ = output.emplace_back(available_[picks_.back()]).type;
  }
  output_ = ArrowSchemaOf(output);
  if (!expressions_.empty()) calculator_.emplace(settings, input_, expressions_);
}

Batch CellColumns::Arrange(const Batch& batch) const {
  arrow::ArrayDataVector available = batch->column_data();
  if (calculator_)
    std::ranges::copy(calculator_->Compute(batch)->column_data(), std::back_inserter(available));
  arrow::ArrayDataVector picked;
  for (const std::size_t index : picks_) picked.push_back(available[index]);
  return arrow::RecordBatch::Make(output_, batch->num_rows(), std::move(picked));
}

std::size_t CellColumns::Find(const std::string& flag, const std::string& text) {
  if (const auto column = ColumnNamedBy(input_, text)) return *column;
  available_.push_back({flag, expressions_.emplace_back(TranslateFlag(flag, text, input_)).type});
  return available_.size() - 1;
}

}  // namespace forage::hbase
