#include <algorithm>

#include "base/quoting.h"
#include "base/text.h"
#include "iceberg/table/upkeep/conversion.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "transfer/compact/compact.h"

namespace forage {
namespace {

// For a table whose partitions are not in the catalog.
std::string ConditionOfPartition(const Table& table, const hiveql::PartitionSpec& spec) {
  std::vector<std::string> tests;
  for (const hiveql::PartitionTerm& term : spec) {
    const PartitionTransform identity = {"identity", term.column.text};
    if (std::ranges::count(table.partitioning, identity) == 0) {
      throw ErrorAt(
          term.column.position,
          Quoted(term.column.text) + " is no partition column of " + ShownName(table.name),
          "choose the files with COMPACT 'minor' WHERE ...");
    }
    if (!term.value) continue;
    tests.push_back(QuoteName(term.column.text) + (*term.value == kDefaultPartitionValue
                                                       ? " IS NULL"
                                                       : " = " + HiveLiteral(*term.value)));
  }
  return Join(tests, " AND ");
}

void RunCompaction(SessionState& session, const hiveql::MaintainTable& compact) {
  const Table table = session.GetTable(compact.target.table);
  CompactRequest request{
      .table = table.name, .where = compact.where, .applies_all_deletes = compact.is_major};
  if (StoreOf(table).upkeep() != nullptr) {
    const std::string partition = ConditionOfPartition(table, compact.target.partition);
    if (!partition.empty())
      request.where = partition + (request.where.empty() ? "" : " AND (" + request.where + ')');
  } else if (!compact.target.partition.empty()) {
    auto& chosen = request.partitions.emplace();
    for (const Partition& partition : GetPartitions(session.catalog, table, compact.target))
      chosen.push_back(partition.values);
  }
  const CompactSummary summary = Compact(session.warehouse, request);
  for (const std::string& note : summary.notes) session.output.Warn(note);
  const std::string sentence = session.temporary_tables.WithUsersNames(summary.Sentence(request));
  session.Report(sentence.substr(0, sentence.rfind('.')));
}

}  // namespace

void Execute(SessionState& session, const hiveql::MaintainTable& maintain) {
  if (maintain.kind == hiveql::MaintainTable::Kind::kCompact)
    return RunCompaction(session, maintain);
  Transaction transaction = session.BeginOn(maintain.target.table);
  const Table table = session.GetTable(maintain.target.table);
  if (maintain.kind == hiveql::MaintainTable::Kind::kConvert) {
    return session.Report(
        iceberg::ConvertToIceberg(session.ForStores(), transaction, table, maintain.properties));
  }
  const TableUpkeep* upkeep = StoreOf(table).upkeep();
  if (upkeep == nullptr) {
    throw ErrorAt(maintain.target.table.position,
                  ShownName(table.name) + " is not an Iceberg table, so it has no snapshots",
                  "'forage restore' brings back what a statement replaced");
  }
  session.Report(upkeep->Maintain(session.ForStores(), transaction, table, maintain));
}

}  // namespace forage
