#include "catalog/partition_values.h"

#include <arrow/array/data.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/table.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {

std::optional<std::string> NormalPartitionValue(const HiveType& type, const std::string& text) {
  if (type.kind == TypeKind::kString || text == kDefaultPartitionValue) return text;
  ColumnBuilder column(type);
  if (!AppendParsed(text, column)) return std::nullopt;
  const std::shared_ptr<arrow::ArrayData> array = column.Finish();
  const std::string value = ScalarText(ColumnView(type, *array), 0);
  return type.kind == TypeKind::kDecimal ? WithoutTrailingZeros(value) : value;
}

PartitionValues NormalPartitionValues(const Schema& columns, PartitionValues values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = NormalPartitionValue(columns[i].type, values[i]).value_or(values[i]);
  }
  return values;
}

PartitionValues NewPartitionValues(const Schema& columns, PartitionValues values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const HiveType& type = columns[i].type;
    if (type.kind != TypeKind::kChar || values[i] == kDefaultPartitionValue) continue;
    const int spaces = type.length - static_cast<int>(CountCharacters(values[i]));
    std::string padded = values[i] + std::string(std::max(spaces, 0), ' ');
    // Hive fails on a name that the padding makes too long.
    if (PartitionName({columns[i]}, {padded}).size() <= kFolderNameMaxBytes)
      values[i] = std::move(padded);
  }
  return values;
}

PartitionValues UsualSpelling(const Schema& columns, PartitionValues values) {
  return NewPartitionValues(columns, NormalPartitionValues(columns, std::move(values)));
}

}  // namespace forage
