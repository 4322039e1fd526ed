#pragma once

#include <string>

#include "base/quoting.h"
#include "catalog/table.h"
#include "storage/file_system.h"

// Definitions as SHOW and DESCRIBE give them.
namespace forage {

// `name` is the table's as the user wrote it.
std::string CreateTableText(const Table& table, const std::string& name);
std::string CreateDatabaseText(const Database& database);

// With the comments that Hive gives the columns of an OpenCSVSerde table.
Schema ShownColumns(const Table& table);
// The table's own, and those that Hive keeps there: EXTERNAL, the time, and what is known to be
// true of the files.
Properties ShownProperties(FileSystem& files, const Table& table);
// numFiles and totalSize, and numRows if the statistics still hold.
Properties FolderProperties(FileSystem& files, const Path& folder,
                            const std::optional<Statistics>& statistics);

}  // namespace forage
