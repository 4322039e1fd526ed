#pragma once

#include <string>

#include "connectors/mysql/binlog/ddl/parse_column.h"
#include "connectors/mysql/binlog/ddl/statement.h"

namespace forage::binlog {

// Takes an index or a constraint, up to the item's end. False if it is at a column instead.
// `database` is the table's own.
bool AcceptConstraint(Tokens& tokens, const std::string& database, Constraints& constraints);

// Takes a column, and notes the key that its attributes make.
ColumnDefinition TakeColumn(Tokens& tokens, Constraints& constraints);

}  // namespace forage::binlog
