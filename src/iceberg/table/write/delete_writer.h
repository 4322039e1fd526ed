#pragma once

#include <map>
#include <string>

#include "iceberg/table/write/table_update.h"

namespace forage::iceberg {

// Adds to the update's change one position delete file for each partition. A data file that loses
// all of its rows is removed instead. `rows` is by the path of the data file.
void WritePositionDeletes(TableUpdate& update, const std::map<std::string, RowSet>& rows);

}  // namespace forage::iceberg
