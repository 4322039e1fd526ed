#pragma once

#include <string>
#include <vector>

#include "compat/sqoop/folder/hbase_import.h"
#include "compat/sqoop/import_source.h"

// What the flags of an import into HBase say.
namespace forage::sqoop {

inline bool TargetsHBase(const Arguments& arguments) { return arguments.Has("hbase-table"); }

void CheckHBaseFlags(const Arguments& arguments);
void WarnOfIgnoredHBaseFlags(const Arguments& arguments);

std::string HBaseServerOf(const Arguments& arguments);
// From --hbase-row-key, or else --split-by. Empty if the table's primary key decides.
std::vector<std::string> GivenRowKey(const Arguments& arguments);
bool NullsDelete(const Arguments& arguments);
bool StoresKeyColumns(const Arguments& arguments);

// All but the increment.
HBaseImport HBaseImportOf(const Arguments& arguments, mysql::JdbcSession& session,
                          const ImportSource& source);

}  // namespace forage::sqoop
