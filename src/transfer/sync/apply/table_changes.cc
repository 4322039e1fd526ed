#include "transfer/sync/apply/table_changes.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <atomic>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "catalog/iceberg_table.h"
#include "transfer/sync/apply/change_table.h"
#include "transfer/sync/apply/history.h"
#include "transfer/sync/apply/whole_rows.h"
#include "types/row_filter.h"

namespace forage {
namespace {

constexpr std::int64_t kRowsPerWriter = 100'000;
constexpr std::size_t kApplyingWritersMax = 4;

std::unique_ptr<IndexedTable> OpenCopy(Warehouse& warehouse, Transaction* transaction,
                                       const SortSpace& space, const Table& table,
                                       const ChangeTarget& target) {
  return std::make_unique<IndexedTable>(
      warehouse, space, table,
      IsIceberg(table) ? OpenIcebergRows(warehouse, table, transaction, space)
                       : OpenFolderRows(warehouse, table, table),
      IndexedTable::Layout{target.columns, KeyPositionsOf(target)});
}

// The source may have mended the row since, which a reload finds out.
Batch ShapeChanges(const RowShaper& shaper, const Batch& rows) {
  try {
    return shaper.Shape(rows, 1);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    throw MustReload(fmt::format("a change cannot be stored ({})", error.text().cause));
  }
}

// One commit's changes to a copy and its kept tables. Plan() stages nothing.
class CopyUpdate {
 public:
  CopyUpdate(const StageContext& context, const PendingChanges& changes)
      : context_(context), changes_(&changes) {}

  void Plan() {
    if (changes_->rows() > 0) PlanCopy();
    if (context_.target.keeps_history) history_.emplace(context_).PlanChanges(*changes_);
  }

  void Stage(AppliedChanges& counts) {
    if (copy_) StageCopy(counts);
    copy_.reset();
    if (history_) history_->Stage();
    history_.reset();
    if (context_.target.keeps_changes) StageChangeRows(context_, *changes_);
  }

 private:
  bool Truncates() const { return !changes_->truncations().empty(); }

  void PlanCopy() {
    copy_ = OpenCopy(context_.warehouse, &context_.transaction, context_.space, context_.copy,
                     context_.target);
    copy_->Search([&] {
      if (!changes_->partial_rows().isEmpty()) {
        whole_changes_ = WithWholeRows(*changes_, *copy_);
        changes_ = whole_changes_.get();
      }
      RowCollector removed;
      stays_ = FoldChanges(*changes_, *copy_, [&](Version version, Ending /*ending*/) {
        if (version.IsStored() && !Truncates()) removed.Add(version.address());
      });
      removed_ = removed.Finish();
    });
  }

  void StageCopy(AppliedChanges& counts) {
    for (const auto& [file, positions] : removed_)
      counts.removed_rows += static_cast<std::int64_t>(positions.cardinality());
    counts.written_rows = std::count(stays_.begin(), stays_.end(), true);
    if (counts.written_rows == 0 && removed_.empty() && !Truncates()) return;
    WriteRows(copy_->OpenSink(context_.transaction, Truncates()), counts.written_rows);
    copy_->Stage(removed_);
  }

  void WriteRows(Sink& sink, std::int64_t rows) const {
    const RowShaper shaper(context_.target.columns, context_.copy, {.has_chosen_columns = true},
                           context_.warehouse.settings());
    const std::size_t writers = std::min(
        {static_cast<std::size_t>(1 + rows / kRowsPerWriter), CoreCount(), kApplyingWritersMax});
    std::atomic<std::size_t> next = 0;
    ParallelFor(writers, writers, [&](std::size_t /*writer*/) {
      const std::unique_ptr<BatchWriter> writer = sink.NewWriter();
      for (std::size_t i = next++; i < changes_->BatchCount(); i = next++) {
        ThrowIfCancelled();
        const PendingBatch batch = changes_->At(i);
        const auto first = stays_.begin() + batch.first_row;
        const Batch kept = KeepRows(batch.rows, RowMask(first, first + batch.rows->num_rows()));
        if (kept->num_rows() > 0) writer->Write(ShapeChanges(shaper, kept), 1);
      }
    });
  }

  const StageContext& context_;
  const PendingChanges* changes_;
  std::unique_ptr<PendingChanges> whole_changes_;
  std::unique_ptr<IndexedTable> copy_;
  std::vector<bool> stays_;
  RowsByFile removed_;
  std::optional<HistoryUpdate> history_;
};

}  // namespace

TableName HistoryTableOf(const TableName& table) {
  return {table.database, table.table + "_history"};
}

TableName ChangesTableOf(const TableName& table) {
  return {table.database, table.table + "_changes"};
}

std::vector<TableName> KeptTablesOf(const TableName& table, const ChangeTarget& target) {
  std::vector<TableName> names;
  if (target.keeps_history) names.push_back(HistoryTableOf(table));
  if (target.keeps_changes) names.push_back(ChangesTableOf(table));
  return names;
}

class TableChanges::State {
 public:
  Warehouse& warehouse;
  SpoolBudget& budget;
  const ChangeTarget target;
  PendingChanges pending{budget, target};
};

TableChanges::TableChanges(Warehouse& warehouse, SpoolBudget& budget, ChangeTarget target)
    : state_(std::make_unique<State>(warehouse, budget, std::move(target))) {}

TableChanges::~TableChanges() = default;

void TableChanges::Add(const RowChanges& changes) { state_->pending.Add(changes); }

void TableChanges::Truncate(std::int64_t commit_micros, const std::string& position) {
  state_->pending.Truncate(commit_micros, position);
}

bool TableChanges::IsEmpty() const { return state_->pending.rows() == 0; }

AppliedChanges TableChanges::Stage(Transaction& transaction, const Table& table,
                                   const std::map<std::string, std::string>& renames) const {
  AppliedChanges counts = state_->pending.counts();
  if (!counts.reload_reason.empty()) return counts;
  const StageContext context{state_->warehouse, transaction, SortSpaceOf(state_->budget), table,
                             state_->target,    renames};
  CopyUpdate update(context, state_->pending);
  try {
    update.Plan();
  } catch (const MustReload& reason) {
    counts.reload_reason = reason.text().cause;
    return counts;
  }
  try {
    update.Stage(counts);
  } catch (const MustReload&) {
    throw;
  } catch (const Error& error) {
    error.ThrowAt(table.name.ToString());
  }
  // Every commit replaces files of a plain table, so keeping those would fill the disk.
  if (!IsIceberg(table)) transaction.SkipTrash();
  return counts;
}

CopiedRows::CopiedRows(Warehouse& warehouse, SpoolBudget& budget, ChangeTarget target)
    : warehouse_(warehouse), budget_(budget), target_(std::move(target)), rows_(budget) {}

void CopiedRows::Add(const Batch& rows) {
  if (target_.keeps_history) rows_.Add(rows);
}

void CopiedRows::Stage(Transaction& transaction, const Table& table, std::int64_t copied_micros,
                       const std::string& position,
                       const std::map<std::string, std::string>& renames) const {
  const StageContext context{warehouse_, transaction, SortSpaceOf(budget_),
                             table,      target_,     renames};
  if (target_.keeps_history) {
    HistoryUpdate history(context);
    history.PlanCopy(rows_, copied_micros);
    history.Stage();
  }
  if (target_.keeps_changes) StageCopyMark(context, copied_micros, position);
}

void IndexCopy(Warehouse& warehouse, SpoolBudget& budget, const Table& table,
               const ChangeTarget& target) {
  const auto copy = OpenCopy(warehouse, nullptr, SortSpaceOf(budget), table, target);
  copy->Search([&] { copy->index(); });
}

}  // namespace forage
