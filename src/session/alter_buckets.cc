#include <fmt/format.h>

#include "base/text.h"
#include "hiveql/statements/parse_buckets.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/buckets/rebucket.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

std::optional<Bucketing> AlteredBucketing(const hiveql::AlterBuckets& alter, const Table& table,
                                          std::optional<Bucketing> present) {
  using enum hiveql::AlterBuckets::Kind;
  if (alter.kind == kCluster) return alter.bucketing;
  if (alter.kind == kUncluster) return std::nullopt;
  if (alter.kind == kUnsort) {
    if (present) present->sorted_by.clear();
    return present;
  }
  if (!present) present = hiveql::WantedBucketing(table);
  if (!present) {
    throw ErrorAt(alter.target.table.position, ShownName(table.name) + " has no bucket columns",
                  "write CLUSTERED BY (column) INTO n BUCKETS");
  }
  present->count = alter.bucketing.count;
  return present;
}

class BucketChanger {
 public:
  BucketChanger(SessionState& session, Transaction& transaction)
      : session_(session), transaction_(transaction) {}

  void ChangeTable(Table table, const std::optional<Bucketing>& wanted) {
    const Table before = table;
    table.properties.erase(std::string(kBucketingProperty));
    table.bucketing = wanted;
    // Old partitions keep their own buckets, as in Hive.
    if (table.partition_columns.empty()) {
      const Outcome outcome =
          Change(table, PartitionsOrWhole(session_.warehouse, before).front(), wanted);
      if (outcome.is_planned) return;
      if (!outcome.obstacle.empty())
        session_.output.Warn(SuspendBucketing(table, outcome.obstacle));
    }
    transaction_.Change(PutTable{table});
  }

  void ChangePartition(const Table& table, Partition partition,
                       const std::optional<Bucketing>& wanted) {
    const Outcome outcome = Change(table, partition, wanted);
    if (outcome.is_planned) return;
    partition.bucketing = outcome.obstacle.empty() ? wanted : std::nullopt;
    if (!outcome.obstacle.empty())
      session_.output.Warn(UnbucketedPartitionNote(table, partition, outcome.obstacle));
    transaction_.Change(PutPartition{table.name, std::move(partition)});
  }

  std::int64_t rewritten_rows() const { return rewritten_rows_; }

 private:
  // With neither, the files are in the wanted buckets already.
  struct Outcome {
    bool is_planned = false;  // A rewrite, with its change of the catalog.
    std::string obstacle;
  };

  Outcome Change(const Table& table, Partition partition, const std::optional<Bucketing>& wanted) {
    if (!wanted) return {};
    CheckBucketing(table, *wanted);
    if (Satisfies(partition.bucketing, *wanted)) return {};
    partition.bucketing = wanted;
    const std::vector<FileInfo> files = session_.files.ListDataFiles(partition.location);
    if (FilesAreInBuckets(session_.warehouse, table, partition, files)) return {};
    if (table.kind != TableKind::kManaged || !table.location.Contains(partition.location) ||
        table.properties.contains(kSharedFolderProperty) ||
        FileLogIn(session_.files, partition.location)) {
      return {.obstacle = "its files are not in those buckets, and may be another program's"};
    }
    FolderGuard(session_.warehouse, {table.name}).CheckMayEmpty(partition.location);
    const Rebucketing done = RewriteInBuckets(session_.warehouse, transaction_, table, partition,
                                              files, Replace::kListedPartitions);
    if (!done.obstacle.empty()) return {.obstacle = done.obstacle};
    if (!std::exchange(has_rewritten_, true)) {
      NoteEdit(session_.warehouse.store(), transaction_, table.name);
      transaction_.LabelTrash(kRewriteLabel);
      if (HasFlag(table, kAutoPurgeProperty)) transaction_.SkipTrash();
    }
    rewritten_rows_ += done.written.rows;
    return {.is_planned = true};
  }

  SessionState& session_;
  Transaction& transaction_;
  bool has_rewritten_ = false;
  std::int64_t rewritten_rows_ = 0;
};

}  // namespace

void Execute(SessionState& session, const hiveql::AlterBuckets& alter) {
  Transaction transaction = session.BeginOn(alter.target.table);
  const Table table = session.GetTable(alter.target.table);
  if (!IsNativeTable(table)) throw UnsupportedByHandler(table, "changing CLUSTERED BY");
  BucketChanger changer(session, transaction);
  if (alter.target.partition.empty()) {
    const auto wanted = AlteredBucketing(alter, table, hiveql::WantedBucketing(table));
    if (wanted) CheckBucketing(table, *wanted);
    changer.ChangeTable(table, wanted);
  } else {
    for (const Partition& partition : GetPartitions(session.catalog, table, alter.target))
      changer.ChangePartition(table, partition,
                              AlteredBucketing(alter, table, partition.bucketing));
  }
  transaction.Commit();
  const std::int64_t rows = changer.rewritten_rows();
  session.Report("Altered " + ShownName(table.name) +
                 (rows > 0 ? ", and put " + Counted(rows, "row") + " into the new buckets" : ""));
}

}  // namespace forage
