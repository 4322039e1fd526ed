#include "connectors/mysql/incremental/edited_rows.h"

#include <arrow/record_batch.h>

#include "connectors/mysql/incremental/cursor.h"
#include "types/row_filter.h"

namespace forage::mysql {

EditedRows::EditedRows(const SeenRows& window) {
  for (const SeenRow& row : window.rows()) {
    if (row.position == kNoPosition) continue;
    const auto [place, is_new] = places_.try_emplace({row.shard, row.position}, &row);
    if (!is_new || row.count > 1) place->second.old_row = nullptr;
  }
}

bool EditedRows::Hold(const SeenRow& seen, const Batch& batch, std::int64_t row) {
  const auto place = places_.find({seen.shard, seen.position});
  if (place == places_.end()) return false;
  const std::lock_guard lock(mutex_);
  if (place->second.old_row == nullptr || place->second.held) return false;
  RowMask only(batch->num_rows());
  only[row] = 1;
  place->second.held = KeepRows(batch, only);
  return true;
}

std::vector<Batch> EditedRows::Release() {
  std::vector<Batch> fresh;
  for (const auto& [position, place] : places_) {
    if (!place.held) continue;
    if (place.old_row->count > 0) {
      ++count_;
    } else {
      fresh.push_back(place.held);
    }
  }
  return fresh;
}

}  // namespace forage::mysql
