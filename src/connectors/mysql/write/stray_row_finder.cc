#include "connectors/mysql/write/stray_row_finder.h"

#include <fmt/format.h>

#include "base/text.h"
#include "hiveql/syntax/parser.h"
#include "types/value_text.h"

namespace forage::mysql {

StrayRowFinder::StrayRowFinder(const Settings& settings, Schema schema,
                               const std::string& condition)
    : schema_(std::move(schema)) {
  if (condition.empty()) return;
  try {
    const hiveql::TranslatedExpression test = hiveql::TranslateExpression(
        hiveql::ParseExpressionText({.text = condition}), schema_, verdict_[0].type);
    used_columns_ = test.used_columns;
    calculator_.emplace(settings, schema_, std::vector{test});
  } catch (const Error&) {
    calculator_.reset();
  }
}

void StrayRowFinder::Look(const Batch& batch, std::int64_t first_row) {
  if (!calculator_) return;
  try {
    const Batch verdicts = calculator_->Compute(batch);
    const ColumnView matches = ViewColumns(verdict_, *verdicts)[0];
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      if (matches.IsNull(row) || !matches.Boolean(row)) return Keep(batch, row, first_row + row);
    }
  } catch (const Error&) {
    calculator_.reset();
  }
}

void StrayRowFinder::Keep(const Batch& batch, std::int64_t row, std::int64_t row_number) {
  const std::vector<ColumnView> columns = ViewColumns(schema_, *batch);
  example_ = ", such as " + RowPlace(row_number);
  for (const std::size_t index : used_columns_) {
    ByteBuffer text;
    AppendHiveText(columns[index], row, text);
    example_ +=
        fmt::format("{} {} = {}", index == used_columns_[0] ? " with" : ",", schema_[index].name,
                    columns[index].IsNull(row) ? "NULL" : Quoted(text.view()));
  }
  calculator_.reset();
}

}  // namespace forage::mysql
