#include "compat/sqoop/folder/column_picks.h"

#include <arrow/array/data.h>

#include <algorithm>

namespace forage {

bool HasAllNames(const Schema& stored, const std::vector<ExportedColumn>& columns) {
  return std::ranges::all_of(columns, [&](const ExportedColumn& column) {
    return FindColumn(stored, column.name).has_value();
  });
}

ColumnPicks::ColumnPicks(Schema stored, const std::vector<ExportedColumn>& columns,
                         const std::string& timezone)
    : stored_(std::move(stored)) {
  const bool has_names = HasAllNames(stored_, columns);
  for (const auto& [name, kind] : columns) {
    Pick& pick = picks_.emplace_back();
    pick.index = has_names ? *FindColumn(stored_, name) : schema_.size();
    const HiveType& type = stored_[pick.index].type;
    if (type.kind == TypeKind::kBigInt) {
      if (kind == ExportedColumn::Kind::kTime) pick.step = FromMillisStep(name, timezone);
      if (kind == ExportedColumn::Kind::kTimeOfDay)
        pick.step = TimeOfDayFromMillisStep(name, timezone);
    }
    schema_.push_back({name, pick.step ? pick.step->result : type});
  }
}

arrow::ArrayDataVector ColumnPicks::From(const arrow::ArrayDataVector& stored, std::int64_t rows) {
  arrow::ArrayDataVector arrays;
  for (const auto& [index, step] : picks_) {
    const auto& values = stored[index];
    arrays.push_back(step ? step->apply({stored_[index].type, *values}, rows, rows_ + 1) : values);
  }
  rows_ += rows;
  return arrays;
}

}  // namespace forage
