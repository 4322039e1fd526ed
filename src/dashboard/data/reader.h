#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/settings.h"
#include "connectors/interface/query_server.h"
#include "dashboard/data/table_versions.h"
#include "dashboard/file/dashboard.h"
#include "dashboard/file/values.h"
#include "types/column_view.h"
#include "types/hive_type.h"

namespace forage::dashboard {

using paged::Cell;
using paged::Row;
using paged::RowVisitor;
using paged::SearchWord;
using paged::Slice;
using paged::Sort;

// What a query's rows come from.
struct Origin {
  std::map<TableName, TableVersion> tables;  // The warehouse's, views included.
  std::vector<std::string> server_tables;    // As pipeline::StepRecord::writes names them.
  bool changes_unannounced = false;          // It is a server's, or reads the clock.
};

// One query with its filters' values.
class QueryReader : public paged::Reader {
 public:
  virtual const Origin& origin() const = 0;
};

// Commits to its tables wait while it lives.
std::unique_ptr<QueryReader> OpenWarehouseQuery(const Settings& settings, const Query& query,
                                                const Values& values, const Deadline& deadline);

// On the server that the `engine` setting names, which keeps no snapshot between reads.
std::unique_ptr<QueryReader> OpenServerQuery(const Settings& settings, const Query& query,
                                             const Values& values, const Deadline& deadline);

// On the server of the query's `connection`.
std::unique_ptr<QueryReader> OpenConnectionQuery(const Query& query, const Values& values,
                                                 const Deadline& deadline);

// Runs a call to a server. Of a failure, visitors see only what `public_cause` gives.
void WithholdErrors(const std::string& place, const Deadline& deadline,
                    const std::function<std::string(const Error&)>& public_cause,
                    const std::function<void()>& call);

Cell CellOf(const ColumnView& column, std::int64_t row);

}  // namespace forage::dashboard
