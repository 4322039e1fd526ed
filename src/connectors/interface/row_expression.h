#pragma once

#include <optional>
#include <string>

#include "hiveql/analysis/translator.h"

// The value of a flag that takes a column's name or a HiveQL expression over one row.

namespace forage {

std::optional<std::size_t> ColumnNamedBy(const Schema& schema, const std::string& text);

// For text that names no column.
hiveql::TranslatedExpression TranslateFlag(const std::string& flag, const std::string& text,
                                           const Schema& schema);

}  // namespace forage
