#pragma once

#include "transfer/sync/apply/kept_table.h"
#include "transfer/sync/apply/pending_changes.h"

// The table of `--keep changes`, which has a row for each pending row.
namespace forage {

void StageChangeRows(const StageContext& context, const PendingChanges& changes);

// One row, which says that the table was copied, so that changes before it may be missing.
void StageCopyMark(const StageContext& context, std::int64_t copied_micros,
                   const std::string& position);

}  // namespace forage
