#include "connectors/interface/row_expression.h"

#include <algorithm>

#include "base/text.h"
#include "hiveql/syntax/parser.h"

namespace forage {

std::optional<std::size_t> ColumnNamedBy(const Schema& schema, const std::string& text) {
  return FindColumn(schema, WithoutBackticks(Trim(text)));
}

hiveql::TranslatedExpression TranslateFlag(const std::string& flag, const std::string& text,
                                           const Schema& schema) {
  const auto is_column = [&](const std::string& name) {
    return ColumnNamedBy(schema, name).has_value();
  };
  if (text.find(',') != std::string::npos && std::ranges::all_of(Split(text, ','), is_column)) {
    throw UsageError(
        {flag, "it takes one column or one expression", "join several, as in concat(a, '_', b)"});
  }
  return hiveql::TranslateExpression(hiveql::ParseExpressionText({.text = text, .name = flag}),
                                     schema);
}

}  // namespace forage
