#pragma once

#include <map>
#include <string>

#include "iceberg/table/write/table_update.h"

namespace forage::iceberg {

// By the path of the data file.
using DeletedRows = std::map<std::string_view, const RowSet*>;

// The caller syncs the file, and gives the result its spec and partition.
DataFile WriteDeleteFile(const FileIo& io, const Path& file_path,
                         const Properties& table_properties, const DeletedRows& rows);

// Adds to the update's change one position delete file for each partition. A data file that loses
// all of its rows is removed instead. `rows` is by the path of the data file.
void WritePositionDeletes(TableUpdate& update, const std::map<std::string, RowSet>& rows);

}  // namespace forage::iceberg
