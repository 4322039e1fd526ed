#pragma once

#include <arrow/record_batch.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "types/column_view.h"
#include "types/stream.h"
#include "types/value_format.h"

namespace forage {

using Rows = std::vector<std::string>;

// "id:int,tags:array<string>"
inline Schema SchemaOf(const std::string& text) {
  const HiveType row = ParseHiveType("struct<" + text + ">");
  Schema schema;
  for (std::size_t i = 0; i < row.children.size(); ++i) {
    schema.push_back({row.field_names[i], row.children[i]});
  }
  return schema;
}

// An array is [a,b], a map {k:v} and a struct (a,b).
inline std::string ShownValue(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return "NULL";
  if (!column.type().IsNested()) return ScalarText(column, row);
  const std::vector<ColumnView>& children = column.children();
  std::string text;
  if (column.kind() == TypeKind::kStruct) {
    for (const ColumnView& field : children) text += ',' + ShownValue(field, row);
    return '(' + text.erase(0, 1) + ')';
  }
  const bool is_map = column.kind() == TypeKind::kMap;
  for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
    text += is_map ? ',' + ShownValue(children[0], item) + ':' : ",";
    text += ShownValue(children.back(), item);
  }
  return is_map ? '{' + text.erase(0, 1) + '}' : '[' + text.erase(0, 1) + ']';
}

// Checks the batch as Arrow would, and adds each row as its values between bars.
inline void AddShownRows(const Schema& schema, const arrow::RecordBatch& batch, Rows& rows) {
  if (const arrow::Status status = batch.ValidateFull(); !status.ok()) {
    throw std::logic_error(status.message());
  }
  const std::vector<ColumnView> columns = ViewColumns(schema, batch);
  for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
    std::string text;
    for (const ColumnView& column : columns) text += '|' + ShownValue(column, row);
    rows.push_back(text.erase(0, 1));
  }
}

}  // namespace forage
