#include "warehouse/partition_spelling.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "types/value_format.h"
#include "types/value_parse.h"
#include "warehouse/partition_folder.h"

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

bool HasOneSpelling(const Table& table) {
  return std::ranges::all_of(table.partition_columns, [](const Column& column) {
    return column.type.IsText() && column.type.kind != TypeKind::kChar;
  });
}

PartitionSpellings::PartitionSpellings(Catalog& catalog, const Table& table)
    : columns_(table.partition_columns) {
  if (HasOneSpelling(table)) return;
  for (const PartitionValues& stored : catalog.ListPartitionValues(table.name)) {
    if (stored.size() != columns_.size()) continue;  // Of a table that this write replaces.
    const auto [entry, is_new] =
        stored_by_normal_.emplace(NormalPartitionValues(columns_, stored), stored);
    // Hive can make both. The one with the usual spelling then gets the rows.
    if (!is_new && stored == NewPartitionValues(columns_, entry->first)) entry->second = stored;
  }
}

PartitionValues PartitionSpellings::Of(PartitionValues values) const {
  if (!stored_by_normal_.empty()) {
    const auto stored = stored_by_normal_.find(NormalPartitionValues(columns_, values));
    if (stored != stored_by_normal_.end()) return stored->second;
  }
  return NewPartitionValues(columns_, std::move(values));
}

}  // namespace forage
