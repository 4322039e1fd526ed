#pragma once

#include <arrow/record_batch.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "engine/engine.h"
#include "hiveql/syntax/parser.h"
#include "types/value_format.h"

namespace forage {

// As Hive's Java objects print, so a decimal has no trailing zeros.
inline std::string Rendered(const ColumnView& column, std::int64_t row, bool is_member = false) {
  if (column.IsNull(row)) return is_member ? "null" : "NULL";
  const HiveType& type = column.type();
  if (!type.IsNested()) {
    std::string text = ScalarText(column, row);
    if (type.scale > 0) text.erase(text.find_last_not_of('0') + 1);
    if (type.scale > 0 && text.ends_with('.')) text.pop_back();
    return is_member && !type.IsNumeric() && type.kind != TypeKind::kBoolean ? '"' + text + '"'
                                                                             : text;
  }
  std::vector<std::string> members;
  const std::vector<ColumnView>& children = column.children();
  if (type.kind == TypeKind::kStruct) {
    for (const std::string& name : type.field_names) {
      members.push_back('"' + name + "\":" + Rendered(children[members.size()], row, true));
    }
  } else {
    for (std::int32_t i = column.Begin(row); i < column.End(row); ++i) {
      members.push_back(Rendered(children[0], i, true));
      if (type.kind == TypeKind::kMap) members.back() += ':' + Rendered(children[1], i, true);
    }
  }
  return type.kind == TypeKind::kArray ? '[' + Join(members, ",") + ']'
                                       : '{' + Join(members, ",") + '}';
}

// Each row's values, separated by "|".
inline std::vector<std::string> RenderedRows(const Schema& schema, const Batch& batch) {
  std::vector<std::string> rows(batch->num_rows());
  const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    for (const ColumnView& column : columns) {
      rows[row] += (&column == columns.data() ? "" : "|") + Rendered(column, row);
    }
  }
  return rows;
}

inline hiveql::TranslatedExpression Translated(const std::string& expression,
                                               const Schema& input = {}) {
  return hiveql::TranslateExpression(hiveql::ParseExpressionText({expression}), input);
}

inline Settings SettingsInZone(const std::string& zone) { return {.timezone = zone}; }

struct Evaluated {
  std::string type;
  std::string value;
};

inline std::vector<Evaluated> EvaluateAll(const std::vector<std::string>& expressions,
                                          const std::string& zone = "UTC") {
  std::vector<hiveql::TranslatedExpression> translated;
  translated.reserve(expressions.size());
  for (const std::string& expression : expressions) translated.push_back(Translated(expression));
  const Batch batch = Calculator(SettingsInZone(zone), {}, translated).ComputeOnce();
  std::vector<Evaluated> results;
  for (const hiveql::TranslatedExpression& expression : translated) {
    const ColumnView column(expression.type, *batch->column_data(static_cast<int>(results.size())));
    results.push_back({expression.type.ToString(), Rendered(column, 0)});
  }
  return results;
}

inline std::string ValueOf(const std::string& expression, const std::string& zone = "UTC") {
  return EvaluateAll({expression}, zone)[0].value;
}

// So that a value fits on one line.
inline std::string Escaped(std::string text) {
  for (const auto& [plain, escaped] :
       {std::pair("\\", "\\\\"), {"\n", "\\n"}, {"\t", "\\t"}, {"\r", "\\r"}}) {
    text = ReplaceAll(text, plain, escaped);
  }
  return text;
}

}  // namespace forage
