#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "session/state.h"
#include "transfer/query.h"

namespace forage {

// Finds tables as the session sees them, its temporary ones first.
class SessionResolver : public CatalogResolver {
 public:
  explicit SessionResolver(const SessionState& session)
      : CatalogResolver(session.warehouse, session.database), session_(session) {
    AllowJava(*session.java_functions);
  }

  std::optional<Table> FindTable(const TableName& name) override;
  std::vector<std::string> TableNames(const std::string& database) override;
  std::string OtherDatabaseHint(const TableName& missing) override;
  std::shared_ptr<const hiveql::Macro> FindMacro(const std::string& name) override;
  std::optional<std::string> FindSetting(std::string_view name) override;

 private:
  const SessionState& session_;
};

// The fix for a missing table if another database has one of its name, or else empty.
std::string OtherDatabaseHint(const SessionState& session, const TableName& missing);

struct QueryRequest {
  const hiveql::Query* query;
  std::optional<Schema> target;  // The columns to convert the result to.
};

// Queries translated under one ReadSnapshot of all their tables and views, which it holds.
class SnapshotQueries {
 public:
  SnapshotQueries(const SessionState& session, const std::vector<QueryRequest>& requests);
  // For a statement that makes its own query. `translate` may be called several times.
  SnapshotQueries(const SessionState& session,
                  const std::function<void(SessionResolver&)>& translate);

  const std::vector<hiveql::TranslatedQuery>& translated() const { return translated_; }
  // It reads the snapshot.
  Engine engine() const;

 private:
  const SessionState& session_;
  std::optional<ReadSnapshot> snapshot_;
  std::vector<hiveql::TranslatedQuery> translated_;
};

// The columns that the query would give now.
Schema ColumnsOfQuery(const SessionState& session, const hiveql::Query& query);

}  // namespace forage
