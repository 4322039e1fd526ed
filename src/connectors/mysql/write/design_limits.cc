#include "connectors/mysql/write/design_limits.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace forage::mysql {
namespace {

bool HoldsDates(const NativeColumn& column) {
  return column.hive_type == "date" || column.hive_type == "timestamp";
}

}  // namespace

NativeTable DesignLimits::Applied(NativeTable table) const {
  if (is_plain_) return {};
  for (NativeColumn& column : table.columns)
    column.is_nullable |= has_nulls_ || (has_null_dates_ && HoldsDates(column));
  for (NativeKey& key : table.keys) {
    if (repeats_keys_) key.kind = NativeKey::Kind::kIndex;
  }
  return table;
}

bool DesignLimits::AllowNulls(const NativeTable& table, const Schema& columns,
                              const arrow::RecordBatch& rows) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (rows.column_data()[i]->GetNullCount() == 0) continue;
    const NativeColumn* column = table.Find(columns[i].name);
    if (column == nullptr || column->is_nullable) continue;
    (HoldsDates(*column) ? has_null_dates_ : has_nulls_) = true;
    notes_.push_back(fmt::format("The new table allows NULL in {}, as the rows have NULL in {}.",
                                 has_nulls_ ? "every column" : "its dates",
                                 Printable(column->name)));
    return true;
  }
  return false;
}

bool DesignLimits::GiveWayTo(const NativeTable& table, const Error& refusal) {
  if (table.is_enforced) return false;
  const bool has_unique_key = std::ranges::any_of(
      table.keys, [](const NativeKey& key) { return key.kind != NativeKey::Kind::kIndex; });
  (has_unique_key ? repeats_keys_ : is_plain_) = true;
  notes_ = {
      fmt::format("The new table has {}, as the rows do not fit their source's definition: {}: {}.",
                  is_plain_ ? "plain types and no keys" : "no unique key", refusal.text().place,
                  refusal.text().cause)};
  return true;
}

}  // namespace forage::mysql
