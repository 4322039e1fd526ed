#include <fmt/format.h>

#include <algorithm>

#include "base/job.h"
#include "base/text.h"
#include "session/change_sink.h"
#include "session/queries.h"
#include "session/statements.h"
#include "transfer/pump.h"

namespace forage {
namespace {

std::string_view VerbOf(const hiveql::ChangeRows& change) {
  if (change.source) return "MERGE";
  return change.actions.front().kind == hiveql::RowAction::Kind::kUpdate ? "UPDATE" : "DELETE";
}

// The statement's query, under one snapshot of its tables.
class PlannedChange {
 public:
  PlannedChange(const SessionState& session, const hiveql::ChangeRows& change) {
    const Table table = session.GetTable(change.target.table);
    if (HasRowsOutside(table)) {
      throw UnsupportedByHandler(table, VerbOf(change),
                                 "INSERT replaces the rows that have its keys");
    }
    snapshot_.emplace(
        session, [&](SessionResolver& resolver) { query_ = TranslateChange(change, resolver); });
    // The resolver gives a table the settings that choose how its files are read.
    for (const auto& [name, value] : target().table.properties) {
      if (!IsNativeTable(table) || table.properties.contains(name)) continue;
      throw Error(
          {.cause = fmt::format("{} is not supported under SET {}={}", VerbOf(change), name, value),
           .fix = "make that a property of the table"});
    }
  }

  const hiveql::ChangeQuery& query() const { return query_; }
  const hiveql::QueryScan& target() const { return query_.query.scans[query_.target_scan]; }
  Engine engine() const { return snapshot_.value().engine(); }

 private:
  hiveql::ChangeQuery query_;
  std::optional<SnapshotQueries> snapshot_;
};

ChangeCounts FindChanges(const SessionState& session, const hiveql::ChangeRows& change,
                         const PlannedChange& planned, StoreWrite& write) {
  if (planned.query().deletes_whole_partitions) {
    if (const std::optional<std::int64_t> rows = write.RemoveAllRows()) return {.deleted = *rows};
  }
  const std::unique_ptr<Source> rows = planned.engine().Run(planned.query().query, RowOrder::kAny);
  const StoreContext context = session.ForStores();
  ChangeSink sink(change, planned.query(), write, context);
  PumpOptions options = {.keeps_order = rows->SplitCount() == 1};
  if (session.output.WantsProgress())
    options.progress_label = ShownName(planned.target().table.name);
  Pump(*rows, sink, options);
  for (const std::string& note : rows->Notes()) session.output.Warn(note);
  return sink.Finish();
}

// As "Updated 2 rows, deleted 0 and inserted 1", with the kinds that the statement has.
std::string CountsText(const hiveql::ChangeRows& change, const ChangeCounts& counts) {
  using enum hiveql::RowAction::Kind;
  std::vector<std::string> parts;
  for (const auto& [kind, word, count] : {std::tuple(kUpdate, "updated", counts.updated),
                                          std::tuple(kDelete, "deleted", counts.deleted),
                                          std::tuple(kInsert, "inserted", counts.inserted)}) {
    if (std::ranges::count(change.actions, kind, &hiveql::RowAction::kind) == 0) continue;
    parts.push_back(
        fmt::format("{} {}", word, parts.empty() ? Counted(count, "row") : WithThousands(count)));
  }
  std::string text = parts.front();
  for (std::size_t i = 1; i < parts.size(); ++i)
    text += (i + 1 < parts.size() ? ", " : " and ") + parts[i];
  return ToUpper(text.substr(0, 1)) + text.substr(1);
}

}  // namespace

void Execute(SessionState& session, const hiveql::ChangeRows& change) {
  Transaction transaction = session.BeginOn(change.target.table);
  const StoreContext context = session.ForStores();
  std::unique_ptr<StoreWrite> write;
  ChangeCounts counts;
  TableName name;
  {
    const PlannedChange planned(session, change);
    // Another program may commit at any time, so the write starts from the state that is read.
    TableWrite request = {.table = planned.target().table,
                          .changes_rows = true,
                          .read_partitions = planned.engine().MatchingPartitions(planned.target())};
    name = request.table.name;
    const TableStore& store = StoreOf(request.table);
    store.CheckWrite(context, request);
    write = store.OpenWrite(context, transaction, std::move(request), /*is_new=*/false);
    counts = FindChanges(session, change, planned, *write);
  }
  WriteSummary summary;
  if (counts.Total() > 0) {
    write->Stage();
    // A long write does not hold the lock of its database.
    session.GetDatabase({.text = UsersName(name).database});
    write->Publish();
    transaction.Commit();
    summary = write->Summary();
  }
  Job::Current().TallyRows(counts.Total());
  for (const std::string& note : summary.written.notes) {
    session.output.Warn(session.temporary_tables.WithUsersNames(note));
  }
  session.Report(
      fmt::format("{} in {}{}", CountsText(change, counts), ShownName(name), summary.details));
}

std::string ExplainChange(const SessionState& session, const hiveql::ChangeRows& change) {
  const PlannedChange planned(session, change);
  return Join(planned.engine().Explain(planned.query().query), "\n") + '\n';
}

}  // namespace forage
