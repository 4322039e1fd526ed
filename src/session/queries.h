#pragma once

#include <map>
#include <optional>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "session/state.h"

namespace forage {

// Finds tables as the session sees them, and remembers those that it found.
class SessionResolver : public hiveql::NameResolver {
 public:
  explicit SessionResolver(const SessionState& session) : session_(session) {}

  std::string CurrentDatabase() override { return session_.database; }
  std::optional<Table> FindTable(const TableName& name) override;
  std::vector<std::string> TableNames(const std::string& database) override;

  const std::map<TableName, Table>& found() const { return found_; }

 private:
  const SessionState& session_;
  std::map<TableName, Table> found_;
};

struct QueryRequest {
  const hiveql::Query* query;
  std::optional<Schema> target;  // The columns to convert the result to.
};

// Queries translated under one ReadSnapshot of all their tables and views, which it holds.
class SnapshotQueries {
 public:
  SnapshotQueries(const SessionState& session, const std::vector<QueryRequest>& requests);

  const std::vector<hiveql::TranslatedQuery>& translated() const { return translated_; }

 private:
  std::optional<ReadSnapshot> snapshot_;
  std::vector<hiveql::TranslatedQuery> translated_;
};

// The columns that the query would give now.
Schema ColumnsOfQuery(const SessionState& session, const hiveql::Query& query);

}  // namespace forage
