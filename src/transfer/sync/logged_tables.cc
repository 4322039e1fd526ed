#include "transfer/sync/logged_tables.h"

#include "types/projection.h"

namespace forage {

std::vector<std::size_t> IdentifyingColumns(const LoggedTable& table) {
  if (table.key.empty()) return AllPositions(table.columns.size());
  std::vector<std::size_t> positions;
  positions.reserve(table.key.size());
  for (const std::string& name : table.key)
    positions.push_back(FindColumn(table.columns, name).value());
  return positions;
}

std::unique_ptr<LogReader> ReadOneTable(ChangeLog& log, const LoggedTable& table,
                                        const LogPosition& from, const LogPosition& until) {
  return log.Read({.from = from,
                   .tables = {{table.stored, from}},
                   .wants = [](const std::string&) { return false; },
                   .until = until});
}

void CheckLogHas(ChangeLog& log, const LogPosition& position) {
  log.Read({.from = position, .until = position});
}

}  // namespace forage
