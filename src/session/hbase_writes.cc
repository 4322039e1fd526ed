#include "session/hbase_writes.h"

#include <fmt/format.h>

#include "base/job.h"
#include "base/text.h"
#include "catalog/hbase_table.h"
#include "engine/hbase_scan.h"
#include "session/hbase_tables.h"
#include "transfer/pump.h"

namespace forage {
namespace {

DuplicateRule DuplicateRuleOf(const HiveSettings& settings) {
  const std::string rule = ToLower(settings.Get(kDuplicateKeysSetting));
  if (rule == "first") return DuplicateRule::kFirst;
  return rule == "last" ? DuplicateRule::kLast : DuplicateRule::kRefuse;
}

// They would have Hive leave HFiles in a folder, and load nothing.
void RefuseFileSettings(const HiveSettings& settings) {
  if (!settings.IsTrue("hive.hbase.generatehfiles")) return;
  throw Error({.cause = "hive.hbase.generatehfiles=true is not supported",
               .fix = "remove it, as INSERT loads HFiles itself; or use 'forage export --hfiles'"});
}

}  // namespace

// The load sorts, so the query's order matters only in choosing among rows of one key.
const hiveql::Query* HBaseWrites::QueryOf(const QueryWrite& write) {
  const hiveql::Query& query = *write.query;
  if (query.order_by.empty() || query.limit ||
      DuplicateRuleOf(session_.settings) != DuplicateRule::kRefuse) {
    return &query;
  }
  ColumnsOfQuery(session_, query);  // A wrong sort key is still an error.
  unsorted_.push_back(query);
  unsorted_.back().order_by.clear();
  return &unsorted_.back();
}

void HBaseWrites::Stage(const QueryWrite& write, const Engine& engine,
                        const hiveql::TranslatedQuery& query) {
  RefuseFileSettings(session_.settings);
  const Table& table = write.write.table;
  const Settings settings = session_.EffectiveSettings();
  CheckHBaseCluster(table, settings);
  Staged& staged = staged_.emplace_back();
  staged.write = &write;
  HBaseLoad load;
  load.target = HBaseTargetOf(table, write.creates_table);
  load.target.server = settings.hbase;
  load.mapping = MappingOf(table);
  load.duplicates = DuplicateRuleOf(session_.settings);
  load.duplicates_fix = fmt::format(
      "make the key unique; or SET {}=last, and ORDER BY what decides", kDuplicateKeysSetting);
  PumpOptions options{.keeps_order = load.NeedsOrder()};
  load.shows_progress = session_.output.WantsProgress();
  if (load.shows_progress) options.progress_label = "sorting";
  if (write.given_columns != table.columns) {
    options.transform = [&write](const Batch& batch, std::int64_t) {
      return ArrangeColumns(batch, write.given_columns, write.write.table.columns);
    };
  }

  const std::unique_ptr<Source> rows =
      engine.Run(query, load.NeedsOrder() ? RowOrder::kKept : RowOrder::kAny);
  Pump(*rows, staged.files.emplace(session_.warehouse, std::move(load)), options);
  staged.files->Prepare();
  for (const std::string& note : rows->Notes()) session_.output.Warn(note);
}

void HBaseWrites::Commit(Transaction& transaction) {
  std::vector<std::string> loaded;
  try {
    for (Staged& staged : staged_) {
      staged.summary = staged.files->Commit();
      Job::Current().TallyRows(staged.summary->rows);
      if (!staged.write->creates_table) loaded.push_back(ShownName(staged.write->write.table.name));
    }
    transaction.Commit();
  } catch (const Error& error) {
    if (loaded.empty() || error.kind() == ErrorKind::kCommitUnknown) throw;
    throw CommitUnknown({.cause = fmt::format("the rows of {} are in HBase, but then: {}",
                                              Join(loaded, " and "), error.what()),
                         .fix = "run the statement again, which writes the same cells"});
  }
  for (const Staged& staged : staged_) Report(*staged.write, staged.summary.value());
}

void HBaseWrites::Report(const QueryWrite& write, const HBaseSummary& summary) const {
  const std::string name = ShownName(write.write.table.name);
  for (const std::string& note : summary.notes) session_.output.Warn(note);
  if (write.write.replace != Replace::kNothing) {
    session_.output.Warn("as in Hive, OVERWRITE removes no rows from " + name +
                         ", which is in HBase");
  }
  session_.Report(fmt::format("Wrote {} to {}, in {}", Counted(summary.rows, "row"), name,
                              Counted(std::ssize(summary.region_rows), "region")));
}

}  // namespace forage
