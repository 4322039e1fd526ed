#include "transfer/merge/replacement.h"

namespace forage {

FileRows SurvivorsOf(const ChangingTable& table, const HeldFile& file, Replacement& replacement) {
  FileRows kept;
  HeldRows(table, {file}, replacement.deciding_columns()).ReadInOrder([&](const Batch& batch) {
    const RowMask survivors = replacement.Survivors(batch);
    kept.insert(kept.end(), survivors.begin(), survivors.end());
  });
  return kept;
}

}  // namespace forage
