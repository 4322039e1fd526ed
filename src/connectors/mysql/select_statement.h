#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/read_request.h"
#include "types/hive_type.h"

namespace forage::mysql {

// Narrows a statement to some of a table's rows.
struct TablePart {
  std::string after_name;  // A PARTITION clause or an index hint.
  std::string condition;
};

// The user's filter and the shard's bound as one condition. Empty if there is neither.
std::string RowFilter(const Address& shard, const Selection& selection);

// SELECT `list` over the rows that the selection takes from the shard, or from its query. It ends
// in a WHERE clause, so " AND ...", " ORDER BY ..." or " FOR SHARE" may follow.
std::string SelectFrom(const Address& shard, const Selection& selection, std::string_view list,
                       const TablePart& part = {});

// The selection's query, with its bound and its extra columns.
std::string QueryStatement(const Selection& selection);

// A statement with the query's columns and no rows, for a server that cannot prepare one.
std::string WithoutRows(std::string_view query);

// Those that --columns names, in its order. `place` is the table's, for messages.
Schema ChooseColumns(const Schema& all, const std::vector<std::string>& names,
                     const std::string& place);

// The columns that are read from a table.
struct ColumnPlan {
  Schema columns;  // With their comments.
  std::string select_list;
  std::vector<ResultColumn> stored;  // As the table has them, before any cast in the list.
};

// All columns if `names` is empty. It reads the table's definition, and none of its rows.
ColumnPlan PlanColumns(Connection& connection, const Address& table,
                       const std::vector<std::string>& names);

}  // namespace forage::mysql
