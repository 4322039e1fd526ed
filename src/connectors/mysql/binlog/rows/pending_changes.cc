#include "connectors/mysql/binlog/rows/pending_changes.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/value_rules.h"

namespace forage::binlog {

void PendingChanges::AppendAbsent(std::size_t column) {
  columns()[column].AppendNull();
  changes_.absent.resize(schema_.size());
  changes_.absent[column].resize(rows());
  changes_.absent[column].push_back(1);
}

void PendingChanges::BeginSpan(std::int64_t commit_micros, std::string position) {
  if (!changes_.spans.empty()) changes_.spans.back().end_row = rows();
  span_begin_ = rows();
  changes_.spans.push_back({0, commit_micros, std::move(position)});
}

void PendingChanges::DropLastSpan() {
  changes_.spans.pop_back();
  changes_.kinds.resize(span_begin_);
}

RowChanges PendingChanges::Finish() {
  std::int64_t built_rows = 0;
  for (const ColumnBuilder& column : builder_.columns())
    built_rows = std::max(built_rows, column.size());
  for (ColumnBuilder& column : builder_.columns()) {
    while (column.size() < built_rows) column.AppendNull();
  }
  changes_.rows = builder_.Finish(built_rows);
  if (built_rows > rows()) changes_.rows = changes_.rows->Slice(0, rows());
  if (rows() == 0) return {};
  changes_.spans.back().end_row = rows();
  for (std::vector<std::uint8_t>& flags : changes_.absent) {
    if (!flags.empty()) flags.resize(rows());
  }
  const std::vector<ColumnView> views = ViewColumns(schema_, *changes_.rows);
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!views[i].type().IsText() || mysql::IsAllUtf8(views[i], rows())) continue;
    std::int64_t row = 0;
    while (row + 1 < rows() && IsValidUtf8(views[i].Bytes(row))) ++row;
    throw mysql::NotTextError(views[i].Bytes(row)).At("column " + Printable(schema_[i].name));
  }
  return std::move(changes_);
}

}  // namespace forage::binlog
