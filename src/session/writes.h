#pragma once

#include <optional>
#include <string>
#include <vector>

#include "session/queries.h"
#include "session/state.h"
#include "warehouse/table_sink.h"

namespace forage {

// One query's rows on their way to a table or a folder.
struct QueryWrite {
  const hiveql::Query* query;
  TableWrite write;
  // The columns that the query fills, in its order. The sink's others get NULL.
  Schema given_columns;
  bool is_reported = true;
  bool creates_table = false;
};

// The table's columns, then its dynamic partition columns.
Schema SinkColumns(const TableWrite& write);

// Runs the queries on one snapshot, and commits all their rows together with what else the
// transaction holds. Writes to one target, in one way, share a sink. A store that commits by itself
// does so once every query has ended.
void WriteAndCommit(const SessionState& session, Transaction& transaction,
                    const std::vector<QueryWrite>& writes);

}  // namespace forage
