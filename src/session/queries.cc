#include "session/queries.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "session/listing.h"
#include "session/scripts.h"
#include "session/statements.h"

namespace forage {

std::optional<Table> SessionResolver::FindTable(const TableName& name) {
  std::optional<Table> table = CatalogResolver::FindTable(session_.Resolve(name));
  if (!table || !IsNativeTable(*table)) return table;
  for (const auto& [format, setting] :
       {std::pair(FileFormat::kOrc, "orc.force.positional.evolution"),
        std::pair(FileFormat::kParquet, "parquet.column.index.access")}) {
    if (session_.settings.IsTrue(setting) && table->format.serde == StorageFormat::Of(format).serde)
      table->properties.emplace(setting, "true");
  }
  return table;
}

std::vector<std::string> SessionResolver::TableNames(const std::string& database) {
  return session_.TableNames(database);
}

std::string SessionResolver::OtherDatabaseHint(const TableName& missing) {
  return forage::OtherDatabaseHint(session_, missing);
}

std::optional<std::string> SessionResolver::FindSetting(std::string_view name) {
  return FindProperty(session_.settings.variables().hiveconf, name);
}

std::string OtherDatabaseHint(const SessionState& session, const TableName& missing) {
  std::vector<std::string> holders = session.DatabaseNames();
  if (std::ranges::count(holders, missing.database) == 0) {
    const std::optional<Table> table =
        session.catalog.FindTable({session.database, missing.database});
    if (table && StoreOf(*table).upkeep() != nullptr)
      return fmt::format("name a metadata table with its database, as {}.{}",
                         table->name.ToString(), missing.table);
  }
  std::erase_if(holders, [&](const std::string& database) {
    return !session.catalog.FindTable({database, missing.table});
  });
  if (holders.empty()) return "";
  return fmt::format("there is one in {0}: put USE {1}; first, or write {1}.{2}",
                     Join(holders, " and in "), holders.front(), missing.table);
}

SnapshotQueries::SnapshotQueries(const SessionState& session,
                                 const std::vector<QueryRequest>& requests)
    : session_(session) {
  SessionResolver resolver(session);
  TranslateUnderSnapshot(session.warehouse.store(), resolver, snapshot_, [&] {
    translated_.clear();
    for (const QueryRequest& request : requests) {
      translated_.push_back(TranslateQuery(*request.query, resolver, {.target = request.target}));
    }
  });
}

SnapshotQueries::SnapshotQueries(const SessionState& session,
                                 const std::function<void(SessionResolver&)>& translate)
    : session_(session) {
  SessionResolver resolver(session);
  TranslateUnderSnapshot(session.warehouse.store(), resolver, snapshot_,
                         [&] { translate(resolver); });
}

Engine SnapshotQueries::engine() const {
  Engine engine = EngineOn(session_.EffectiveSettings(), session_.warehouse.store(), snapshot_);
  // Gathering the scripts' environment takes longer than a small query.
  const auto has_stages = [](const hiveql::TranslatedQuery& query) {
    return !query.stages.empty();
  };
  if (translated_.empty() || std::ranges::any_of(translated_, has_stages))
    engine.AllowScripts(ScriptContextOf(session_));
  return engine;
}

Schema ColumnsOfQuery(const SessionState& session, const hiveql::Query& query) {
  SessionResolver resolver(session);
  return TranslateQuery(query, resolver).schema;
}

void Execute(SessionState& session, const hiveql::Query& query) {
  const SnapshotQueries queries(session, {{&query}});
  const hiveql::TranslatedQuery& translated = queries.translated().front();
  const std::unique_ptr<Source> rows = queries.engine().RunForDisplay(translated);
  const std::vector<std::string> headings =
      session.settings.IsTrue("hive.resultset.use.unique.column.names")
          ? translated.headings
          : ColumnNames(translated.schema);
  const std::int64_t count = session.output.Rows(*rows, headings, session.HiveHeader(headings));
  for (const std::string& note : rows->Notes()) session.output.Warn(note);
  session.Report(Counted(count, "row"));
}

void Execute(SessionState& session, const hiveql::Explain& explain) {
  std::string text = explain.change ? ExplainChange(session, *explain.change) : "";
  for (const hiveql::Query& query : explain.queries) {
    const SnapshotQueries queries(session, {{&query}});
    text += Join(queries.engine().Explain(queries.translated().front()), "\n") + '\n';
  }
  session.List(DocumentListing("Explain", session.temporary_tables.WithUsersNames(text)));
}

}  // namespace forage
