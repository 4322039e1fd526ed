#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/interface/connector.h"
#include "hiveql/syntax/tree.h"

// A table of the warehouse, or a query, as an input.

namespace forage {

// SELECT `columns`, or all, FROM the table WHERE `where`, which may be empty.
hiveql::Query TableQuery(const TableName& table, const std::vector<std::string>& columns,
                         const std::string& where);

std::vector<SourceTable> TablesOfDatabase(Catalog& catalog, const std::string& database);

const OptionGroups& TableInputOptions();

// The address is [DATABASE.]TABLE, or with `is_database` a database's name. It may be empty.
std::unique_ptr<Input> OpenTableInput(const Endpoint& endpoint, bool is_database);

std::unique_ptr<Input> NewTableInput(const TableName& table,
                                     const std::vector<std::string>& columns,
                                     const std::string& where);

}  // namespace forage
