#pragma once

#include <memory>
#include <vector>

#include "connectors/interface/change_log.h"

namespace forage {

// The positions of the table's key, or of all its columns if it has none.
std::vector<std::size_t> IdentifyingColumns(const LoggedTable& table);

// Whether the log lacks this value.
inline bool IsAbsent(const RowChanges& changes, std::size_t column, std::size_t row) {
  return !changes.absent.empty() && !changes.absent[column].empty() &&
         changes.absent[column][row] != 0;
}

// The events of no other table. `table` is as it was at `from`.
std::unique_ptr<LogReader> ReadOneTable(ChangeLog& log, const LoggedTable& table,
                                        const LogPosition& from, const LogPosition& until);

// Throws if the server's log is not the one that the position lies in.
void CheckLogHas(ChangeLog& log, const LogPosition& position);

}  // namespace forage
