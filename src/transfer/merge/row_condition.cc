#include "transfer/merge/row_condition.h"

#include <arrow/record_batch.h>

#include "base/text.h"
#include "hiveql/syntax/parser.h"

namespace forage {

RowCondition::RowCondition(const Settings& settings, const Schema& schema, const std::string& text)
    : expression_(hiveql::TranslateExpression(hiveql::ParseExpressionText({.text = text}), schema)),
      calculator_(settings, schema, {expression_}) {
  if (expression_.type.kind != TypeKind::kBoolean) {
    throw Error({.cause = Quoted(text) + " is not a condition",
                 .fix = "compare a column with a value, as in \"dt='2021-03-15'\""});
  }
}

RowMask RowCondition::Matches(const Batch& batch) const {
  const Batch result = calculator_.Compute(batch);
  const ColumnView holds(expression_.type, *result->column_data(0));
  RowMask mask(batch->num_rows());
  for (std::int64_t row = 0; row < batch->num_rows(); ++row)
    mask[row] = !holds.IsNull(row) && holds.Boolean(row);
  return mask;
}

}  // namespace forage
