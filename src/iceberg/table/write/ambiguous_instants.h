#pragma once

#include <string>

#include "iceberg/table/scan/table_reader.h"

namespace forage::iceberg {

// When clocks go back, two instants show as one wall-clock time, and a writer takes that for only
// one of them. This says whether the file's column holds the other, which copying its row would
// shift. `in_utc` reads in UTC. `only_positions` is as RowRead's.
bool HoldsAmbiguousInstant(const TableReader& in_utc, const FileTask& task, const Field& column,
                           const RowSet* only_positions, const std::string& timezone);

}  // namespace forage::iceberg
