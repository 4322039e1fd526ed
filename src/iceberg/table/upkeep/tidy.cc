#include <algorithm>
#include <bit>
#include <ctime>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/upkeep/compaction.h"
#include "iceberg/table/upkeep/compaction_plan.h"
#include "iceberg/table/upkeep/garbage.h"
#include "iceberg/table/upkeep/iceberg_upkeep.h"
#include "iceberg/table/upkeep/retention.h"

// What a table does for itself after a commit. Whether anything is due follows from the metadata
// file alone.
namespace forage::iceberg {
namespace {

constexpr ExpiryRule kAutomaticExpiry = {.spares_recently_current = true};

std::int64_t TotalFiles(const Snapshot& snapshot) {
  return SummaryNumber(snapshot, "total-data-files").value_or(0) +
         SummaryNumber(snapshot, "total-delete-files").value_or(0);
}

// Planning reads every manifest, so a table with many files is planned only when they have grown by
// a few in a hundred.
bool HasGainedManyFiles(const Snapshot& snapshot, const Snapshot* parent) {
  constexpr std::int64_t kStepMax = 64;
  const std::int64_t total = TotalFiles(snapshot);
  if (std::cmp_less(total, kGradualFilesMin)) return false;
  const auto step = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(total / 32, 1, kStepMax)));
  return parent == nullptr || total / step > TotalFiles(*parent) / step;
}

bool MayNeedCompaction(const Metadata& metadata) {
  const Snapshot* current = metadata.CurrentSnapshot();
  const auto setting = FindProperty(metadata.properties, kAutoCompactProperty);
  if (current == nullptr || metadata.format_version != 2 ||
      EqualsIgnoreCase(setting.value_or(""), "false")) {
    return false;
  }
  if (FindProperty(current->summary, "operation") == "replace")
    return current->summary.contains(kMoreToCompactProperty);
  const Snapshot* parent =
      current->parent_id ? metadata.FindSnapshot(*current->parent_id) : nullptr;
  return HasGainedManyFiles(*current, parent) ||
         (parent != nullptr && parent->summary.contains(kMoreToCompactProperty)) ||
         SummaryNumber(*current, "added-position-deletes").value_or(0) >= kGradualDeletedRowsMin;
}

// After the first commit of each hour, or after each while the folder is quick to list.
bool MayHaveOrphans(FileSystem& files, const Table& table, const Metadata& metadata) {
  constexpr std::int64_t kFewFiles = 16;
  constexpr std::int64_t kSweepsPerAge = 72;
  const Snapshot* current = metadata.CurrentSnapshot();
  if (current == nullptr) return false;
  if (files.IsOnMachine(table.location) && metadata.last_sequence_number < kFewFiles &&
      TotalFiles(*current) < kFewFiles) {
    return true;
  }
  const std::int64_t period = std::max<std::int64_t>(OrphanAgeMillis(metadata) / kSweepsPerAge, 1);
  const std::vector<SnapshotLogEntry>& log = metadata.snapshot_log;
  return log.size() > 1 &&
         log.back().timestamp_ms / period != log[log.size() - 2].timestamp_ms / period;
}

class Tidier {
 public:
  Tidier(Warehouse& warehouse, const Table& table) : warehouse_(warehouse), table_(table) {}

  void Run() {
    const std::shared_ptr<const Metadata> metadata = CurrentMetadata();
    if (MayCollectGarbage(metadata->properties)) {
      if (!FindExpired(*metadata, kAutomaticExpiry, NowMillis()).empty() ||
          !FindThinnable(*metadata).empty()) {
        Expire();
      }
      if (MayHaveOrphans(warehouse_.files(), table_, *metadata)) RemoveOrphans();
    }
    if (!MayNeedCompaction(*metadata)) return;
    if (const std::unique_ptr<Transaction> transaction = TryToBegin())
      CompactFiles(warehouse_, *transaction, table_, {.table = table_.name, .is_gradual = true});
  }

 private:
  std::shared_ptr<const Metadata> CurrentMetadata() const {
    return FileIoOf(warehouse_.files(), warehouse_.catalog())
        .ReadMetadata(MetadataLocationOf(table_));
  }

  // Null if another writer has the table, and will tidy it in turn. It reads the table again.
  std::unique_ptr<Transaction> TryToBegin() {
    Store impatient = warehouse_.store();
    impatient.lock_timeout = {};
    std::unique_ptr<Transaction> transaction;
    try {
      transaction = std::make_unique<Transaction>(
          impatient, std::vector{TableResource(table_.name)},
          Transaction::Options{.description = "tidying " + ShownName(table_.name)});
    } catch (const Error& error) {
      if (error.text().place != TableResource(table_.name)) throw;
      return nullptr;
    }
    const std::optional<Table> now = warehouse_.catalog().FindTable(table_.name);
    if (!now || !IsIceberg(*now) || now->kind != TableKind::kManaged) return nullptr;
    table_ = *now;
    return transaction;
  }

  void Expire() {
    std::unique_ptr<Transaction> transaction = TryToBegin();
    if (!transaction) return;
    // The files of snapshots that are only thinned out stay until they are old enough for orphans.
    Metadata unexpired;
    TableUpdate::Of(warehouse_, *transaction, table_).Edit([&](Metadata& metadata) {
      if (MayCollectGarbage(metadata.properties)) ThinSnapshots(FindThinnable(metadata), metadata);
      unexpired = metadata;
      if (MayCollectGarbage(metadata.properties))
        RemoveSnapshots(FindExpired(metadata, kAutomaticExpiry, NowMillis()), metadata);
    });
    transaction->Commit();
    table_ = GetIcebergTable(warehouse_, table_.name);
    transaction.reset();
    GarbageCollector garbage(warehouse_, table_);
    garbage.AddExpired(unexpired);
    garbage.Collect();
  }

  void RemoveOrphans() {
    // Most searches find no file that is old enough, and need no lock.
    const std::int64_t limit = (NowMillis() - OrphanAgeMillis(*CurrentMetadata())) / 1000;
    GarbageCollector search(warehouse_, table_);
    search.AddOlderThan(limit);
    const std::vector<Path> unreached = search.Unreached();
    if (unreached.empty()) return;
    // Once the lock is ours, each writer that made one of them has either committed or failed.
    std::unique_ptr<Transaction> transaction = TryToBegin();
    if (!transaction) return;
    GarbageCollector garbage(warehouse_, table_);
    transaction.reset();
    if (!MayCollectGarbage(garbage.metadata().properties)) return;
    garbage.CheckFolderIsNotShared();
    for (const Path& file : unreached) garbage.Add(file);
    garbage.Collect();
  }

  Warehouse& warehouse_;
  Table table_;
};

}  // namespace

void Tidy(Warehouse& warehouse, const Table& table) { Tidier(warehouse, table).Run(); }

}  // namespace forage::iceberg
