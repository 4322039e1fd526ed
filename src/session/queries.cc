#include "session/queries.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "session/listing.h"
#include "session/statements.h"

namespace forage {

std::optional<Table> SessionResolver::FindTable(const TableName& name) {
  std::optional<Table> table = session_.catalog.FindTable(session_.Resolve(name));
  if (table) found_.try_emplace(table->name, *table);
  return table;
}

std::vector<std::string> SessionResolver::TableNames(const std::string& database) {
  return session_.TableNames(database);
}

// Only translating tells which tables to lock, and only under the locks does the translation
// hold. So it repeats until a translation needs no further lock.
SnapshotQueries::SnapshotQueries(const SessionState& session,
                                 const std::vector<QueryRequest>& requests) {
  for (std::set<Resource> held;;) {
    SessionResolver resolver(session);
    translated_.clear();
    for (const QueryRequest& request : requests) {
      translated_.push_back(TranslateQuery(*request.query, resolver, {.target = request.target}));
    }
    const std::size_t held_before = held.size();
    for (const auto& entry : resolver.found()) held.insert(TableResource(entry.first));
    if (held.size() == held_before) return;
    snapshot_.emplace(session.warehouse.store(), std::vector(held.begin(), held.end()));
  }
}

Schema ColumnsOfQuery(const SessionState& session, const hiveql::Query& query) {
  SessionResolver resolver(session);
  return TranslateQuery(query, resolver).schema;
}

void Execute(SessionState& session, const hiveql::Query& query) {
  const SnapshotQueries queries(session, {{&query}});
  const hiveql::TranslatedQuery& translated = queries.translated().front();
  const std::unique_ptr<Source> rows = session.engine.Run(translated, RowOrder::kKept);
  const std::int64_t count = session.output.Rows(
      *rows, session.HiveHeader(session.settings.IsTrue("hive.resultset.use.unique.column.names")
                                    ? translated.headings
                                    : ColumnNames(translated.schema)));
  for (const std::string& note : rows->Notes()) session.output.Warn(note);
  session.Report(Counted(count, "row"));
}

void Execute(SessionState& session, const hiveql::Explain& explain) {
  std::string text;
  for (const hiveql::Query& query : explain.queries) {
    const SnapshotQueries queries(session, {{&query}});
    text += Join(session.engine.Explain(queries.translated().front()), "\n") + '\n';
  }
  session.List(DocumentListing("Explain", session.temporary_tables.WithUsersNames(text)));
}

}  // namespace forage
