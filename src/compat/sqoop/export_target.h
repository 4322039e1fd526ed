#pragma once

#include <vector>

#include "compat/sqoop/arguments.h"
#include "compat/sqoop/folder/export_text.h"
#include "connectors/mysql/write/write_request.h"

// The MySQL side of an export.
namespace forage::sqoop {

// All but the address and the columns.
mysql::WriteRequest WriteRequestOf(const Arguments& arguments);

// The columns that the source's fields fill, in turn.
std::vector<ExportedColumn> ExportedColumnsOf(const mysql::Address& address,
                                              const Arguments& arguments);

}  // namespace forage::sqoop
