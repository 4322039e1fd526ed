#include "iceberg/table/write/ambiguous_instants.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "formats/read/local_clock.h"
#include "types/column_view.h"

namespace forage::iceberg {
namespace {

bool HoldsInstants(const Type& type) {
  return type.IsInstant() || std::ranges::any_of(type.fields, HoldsInstants, &Field::type);
}

bool IsAnyAmbiguous(const Type& type, const ColumnView& values, std::int64_t begin,
                    std::int64_t end, LocalClock& clock) {
  if (!HoldsInstants(type)) return false;
  const bool is_struct = type.kind == Kind::kStruct;
  for (std::int64_t row = begin; row < end; ++row) {
    if (values.IsNull(row)) continue;
    if (type.IsInstant()) {
      const Timestamp instant = values.TimestampAt(row);
      const std::optional<Timestamp> written = clock.InstantAt(clock.At(instant));
      if (!written || written->seconds != instant.seconds) return true;
    }
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      if (IsAnyAmbiguous(type.fields[i].type, values.children()[i],
                         is_struct ? row : values.Begin(row), is_struct ? row + 1 : values.End(row),
                         clock))
        return true;
    }
  }
  return false;
}

}  // namespace

bool HoldsAmbiguousInstant(const TableReader& in_utc, const FileTask& task, const Field& column,
                           const RowSet* only_positions, const std::string& timezone) {
  if (timezone == "UTC" || !HoldsInstants(column.type)) return false;
  LocalClock clock(timezone, /*has_early_history=*/true);
  const HiveType type = ToHiveType(column.type);
  const std::unique_ptr<BatchReader> reader =
      in_utc.Open(task, {.field_ids = {column.id}, .only_positions = only_positions});
  while (const Batch batch = reader->Next()) {
    const ColumnView values(type, *batch->column_data(0));
    if (IsAnyAmbiguous(column.type, values, 0, batch->num_rows(), clock)) return true;
  }
  return false;
}

}  // namespace forage::iceberg
