#include "transfer/sync/batch_commit.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/shell_words.h"
#include "base/spawn.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/write/table_update.h"
#include "transfer/sync/apply/stored_rows.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/sync/new_columns.h"
#include "warehouse/table_upkeep.h"

namespace forage {
namespace {

constexpr std::size_t kOtherOpenFiles = 1024;

// A table whose changes cannot be stored, and why it must be reloaded.
struct RefusedTable {
  std::string name;
  std::string reason;
};

class BatchCommit {
 public:
  BatchCommit(const SyncContext& context, const LogBatch& batch, SyncState state)
      : context_(context), batch_(batch), state_(std::move(state)) {}

  // Commits nothing if it returns a table.
  std::optional<RefusedTable> Commit() {
    MovePositions();
    std::vector<std::string> written;
    std::vector<Resource> resources = {SyncStateResource(state_.target)};
    for (const auto& [name, table] : state_.tables) {
      if (!table.IsLive() || (!table.renames && ChangesOf(name) == nullptr && !RowCountOf(name)))
        continue;
      written.push_back(name);
      std::ranges::transform(TablesFedBy(state_, name), std::back_inserter(resources),
                             TableResource);
    }
    AllowOpenFiles(kOtherOpenFiles + 2 * resources.size());  // Each lock is an open file.
    Transaction transaction(warehouse_.store(), resources,
                            {.description = "forage sync " + SyncTargetName(state_.target)});
    for (const std::string& name : written) {
      try {
        StageTable(transaction, name);
      } catch (const MustReload& reason) {
        return RefusedTable{name, reason.text().cause};
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kFailure) error.ThrowAt("table " + Printable(name));
        ErrorText text = error.At("table " + Printable(name)).text();
        text.fix += fmt::format("{}to copy the table as it is now, add --reload {}",
                                text.fix.empty() ? "" : "; ", Printable(ShellQuoted(name)));
        throw Error(text);
      }
    }
    for (auto& [name, table] : state_.tables) {
      if (batch_.tables.contains(name)) TakeDefinition(batch_.tables.at(name), table);
    }
    StageSyncState(warehouse_.store(), transaction, state_);
    transaction.SkipTrash();
    transaction.Commit();
    return std::nullopt;
  }

  // Once the locks are free.
  void Tidy() const {
    for (const TableName& name : changed_) TidyIfDue(warehouse_, name);
  }

  SyncState TakeState() { return std::move(state_); }

  Report TakeReport() {
    report_.rows = total_.inserts + total_.updates + total_.deletes;
    report_.counters = {{"inserts", total_.inserts},
                        {"updates", total_.updates},
                        {"deletes", total_.deletes},
                        {"commits", changed_.empty() ? 0 : 1}};
    return std::move(report_);
  }

 private:
  const TableChanges* ChangesOf(const std::string& name) const {
    const auto found = batch_.tables.find(name);
    return found == batch_.tables.end() ? nullptr : found->second.changes.get();
  }

  std::optional<std::int64_t> RowCountOf(const std::string& name) const {
    const auto found = batch_.tables.find(name);
    return found == batch_.tables.end() ? std::nullopt : found->second.row_count;
  }

  // A table that was copied at a later position stays there, and one that is behind holds up none.
  void MovePositions() {
    if (!batch_.position) return;
    const LogPosition& reached = *batch_.position;
    const ChangeLog& log = context_.log;
    if (log.HasReached(reached, state_.position)) state_.position = reached;
    state_.current_micros = std::max(state_.current_micros, batch_.current_micros);
    for (auto& [name, table] : state_.tables) {
      if (table.position && log.HasReached(reached, *table.position)) table.position = reached;
      if (table.position == state_.position) table.position.reset();
    }
  }

  static void TakeDefinition(const LogBatch::OfTable& news, SyncedTable& table) {
    if (!table.IsLive()) return;
    if (news.definition) table.definition = *news.definition;
    if (news.renames) table.renames = news.renames;
    if (!news.end_reason.empty()) table.AwaitCopy(news.end_reason);
  }

  void StageTable(Transaction& transaction, const std::string& name) {
    SyncedTable& entry = state_.tables.at(name);
    const InspectedCopy copy = InspectCopy(warehouse_, state_, name);
    if (!copy.drift.empty()) return entry.AwaitCopy(copy.drift);
    const std::optional<Table> table =
        entry.renames ? StageColumns(transaction, name, *copy.table) : copy.table;
    if (!table) return entry.AwaitCopy("its files cannot be read with its new columns");

    const ChangeTarget target =
        ChangeTargetOf(context_.log.Restore(entry.definition), state_.choices);
    const TableChanges none(warehouse_, context_.budget, target);
    const TableChanges* changes = ChangesOf(name);
    const AppliedChanges applied =
        (changes != nullptr ? *changes : none)
            .Stage(transaction, *table, entry.renames.value_or(ColumnRenames()));
    if (!applied.reload_reason.empty()) return entry.AwaitCopy(applied.reload_reason);
    entry.renames.reset();

    const bool is_truncated = changes != nullptr && batch_.tables.at(name).is_truncated;
    const std::int64_t old_rows = is_truncated ? 0 : copy.checkpoint->rows - applied.removed_rows;
    const std::int64_t rows = old_rows + applied.written_rows;
    const std::int64_t source_rows = RowCountOf(name).value_or(rows);
    StageCopyCheckpoint(warehouse_, transaction, *table, KeptTablesOf(table->name, target),
                        {.commit_number = ++entry.commit_number,
                         .position = state_.PositionOf(entry),
                         .definition_hash = rows == source_rows ? HashOfNextDefinition(name) : 0,
                         .rows = rows,
                         .kept = copy.checkpoint->kept});
    if (rows != source_rows) {
      entry.AwaitCopy(fmt::format("an online change left it with {}, not {}",
                                  Counted(source_rows, "row"), rows));
    }
    if (is_truncated) report_.notes.push_back(table->name.ToString() + ": it was truncated.");
    total_.inserts += applied.inserts;
    total_.updates += applied.updates;
    total_.deletes += applied.deletes;
    std::ranges::copy(TablesFedBy(state_, name), std::back_inserter(changed_));
  }

  // Of the definition under which the log goes on from the table's new position. 0 if it does not.
  std::uint64_t HashOfNextDefinition(const std::string& name) const {
    SyncedTable next = state_.tables.at(name);
    if (batch_.tables.contains(name)) TakeDefinition(batch_.tables.at(name), next);
    return next.IsLive() ? StableHash(next.definition) : 0;
  }

  std::optional<Table> StageColumns(Transaction& transaction, const std::string& name,
                                    const Table& copy) {
    const SyncedTable& entry = state_.tables.at(name);
    std::optional<Table> after =
        WithNewColumns(copy, context_.log.Restore(entry.definition).columns, *entry.renames,
                       state_.choices.ShapeOf(name), warehouse_.settings());
    if (!after || !IsIceberg(copy)) return after;
    iceberg::TableUpdate::Of(warehouse_, transaction, copy)
        .Define(*after, {.renames = *entry.renames});
    if (const std::string text = ColumnChangesText(copy, *after, *entry.renames); !text.empty())
      report_.notes.push_back(fmt::format("{}: {}.", copy.name.ToString(), text));
    return after;
  }

  const SyncContext& context_;
  Warehouse& warehouse_ = context_.warehouse;
  const LogBatch& batch_;
  SyncState state_;
  std::vector<TableName> changed_;
  AppliedChanges total_;
  Report report_{.notes = batch_.notes};
};

}  // namespace

Report CommitLogBatch(const SyncContext& context, const LogBatch& batch, SyncState& state) {
  for (std::vector<RefusedTable> refused;;) {
    SyncState next = state;
    for (const auto& [name, reason] : refused) next.tables.at(name).AwaitCopy(reason);
    BatchCommit commit(context, batch, std::move(next));
    if (std::optional<RefusedTable> table = commit.Commit()) {
      refused.push_back(std::move(*table));
      continue;
    }
    state = commit.TakeState();
    commit.Tidy();
    return commit.TakeReport();
  }
}

}  // namespace forage
