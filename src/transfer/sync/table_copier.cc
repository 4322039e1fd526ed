#include "transfer/sync/table_copier.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "connectors/interface/session_reuse.h"
#include "iceberg/table/write/table_update.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/sync/exact_input.h"
#include "transfer/table/table_output.h"
#include "transfer/transfer.h"
#include "warehouse/table_upkeep.h"

namespace forage {
namespace {

constexpr int kCopyAttempts = 5;
// A long scan that was cut off is not begun again at once.
constexpr std::chrono::seconds kCopyAttemptsTimeMax(30);
constexpr std::chrono::milliseconds kPauseBetweenCopyAttempts(200);

ImportRequest ImportRequestOf(const SyncState& state, const std::string& table) {
  ImportRequest request{.target = state.TargetOf(table),
                        .shape = state.choices.ShapeOf(table),
                        .mode = ImportMode::kRecreate,
                        .force = true};
  request.shape.properties[kSyncIdProperty] = OwnerMarkOf(state, table);
  return request;
}

// One try at a copy. It is a plain import, whose commit also holds the table's position.
class CopyAttempt {
 public:
  CopyAttempt(const SyncContext& context, const SyncState& state, const std::string& table)
      : context_(context), state_(state), table_(table), input_(context.log, table) {
    input_.on_start = [this] { for_kept_.emplace(warehouse_, context_.budget, Target()); };
    input_.on_rows = [this](const Batch& rows) {
      rows_ += rows->num_rows();
      for_kept_->Add(rows);
    };
  }

  CopyOutcome Run(bool shows_progress) {
    CheckOwnsTargets(warehouse_, state_, table_);
    ImportRequest request = ImportRequestOf(state_, table_);
    request.stage_more = [this](Transaction& transaction, const Table& copy) {
      Stage(transaction, copy);
    };
    std::ranges::transform(Kept(), std::back_inserter(request.more_resources), TableResource);
    Report report =
        Transfer(warehouse_, input_, *NewTableOutput(request), {.shows_progress = shows_progress});
    for_kept_.reset();
    IndexCopy(warehouse_, context_.budget, warehouse_.catalog().GetTable(request.target), Target());
    for (const TableName& name : Kept()) TidyIfDue(warehouse_, name);
    return {table_, std::move(report), replaced_snapshot_};
  }

 private:
  ChangeTarget Target() const { return ChangeTargetOf(input_.definition(), state_.choices); }
  std::vector<TableName> Kept() const {
    return KeptTablesOf(state_.TargetOf(table_), ChangeTargetOf({}, state_.choices));
  }

  void Stage(Transaction& transaction, const Table& copy) {
    CheckOwnsTargets(warehouse_, state_, table_);  // Only now is it certain, under the locks.
    if (IsIceberg(copy)) {
      const auto& metadata = iceberg::TableUpdate::Of(warehouse_, transaction, copy).metadata();
      if (const auto* snapshot = metadata.CurrentSnapshot()) replaced_snapshot_ = snapshot->id;
    }
    const SyncedTable& entry = state_.tables.at(table_);
    const std::string& definition = input_.definition().stored;
    for_kept_->Stage(transaction, copy, started_micros_, input_.position().text,
                     entry.renames.value_or(ColumnRenames()));
    StageCopyCheckpoint(warehouse_, transaction, copy, Kept(),
                        {.commit_number = entry.commit_number + 1,
                         .position = input_.position(),
                         .definition_hash = StableHash(definition),
                         .rows = rows_,
                         .copy = {{definition, state_.choices.LayoutOf(table_), started_micros_,
                                   NowMicros() - started_micros_}}});
  }

  const SyncContext& context_;
  Warehouse& warehouse_ = context_.warehouse;
  const SyncState& state_;
  const std::string& table_;
  const std::int64_t started_micros_ = NowMicros();
  ExactInput input_;
  std::optional<CopiedRows> for_kept_;
  std::atomic<std::int64_t> rows_ = 0;
  std::optional<std::int64_t> replaced_snapshot_;
};

}  // namespace

void RehearseCopy(const SyncContext& context, const SyncState& state, const std::string& table) {
  CheckOwnsTargets(context.warehouse, state, table);
  const ImportRequest request = ImportRequestOf(state, table);
  if (request.shape.partition_by.empty()) return;
  NewTableOutput(request)->Rehearse(context.warehouse, context.log.Copy(table)->input(), {});
}

CopyOutcome CopyTable(const SyncContext& context, const SyncState& state, const std::string& table,
                      bool shows_progress) {
  const std::int64_t started_micros = NowMicros();
  for (int attempt = 1;; ++attempt) {
    try {
      return CopyAttempt(context, state, table).Run(shows_progress);
    } catch (const Error& error) {
      ThrowIfCancelled();
      const std::chrono::microseconds duration(NowMicros() - started_micros);
      if (error.kind() != ErrorKind::kTransient || attempt == kCopyAttempts ||
          duration > kCopyAttemptsTimeMax)
        return {.table = table, .failure = error, .duration = duration};
    }
    SleepUnlessCancelled(kPauseBetweenCopyAttempts * attempt);
  }
}

BackgroundCopier::BackgroundCopier(const SyncContext& context, SyncState state,
                                   std::vector<std::string> tables)
    : state_(std::move(state)), tables_(std::move(tables)) {
  thread_ =
      std::async(std::launch::async, [this, context, settings = context.warehouse.settings()] {
        const Job::Scope scope(job_);
        CopyAll(context, settings);
      });
}

BackgroundCopier::~BackgroundCopier() {
  job_.Cancel();
  thread_.wait();
}

void BackgroundCopier::CopyAll(const SyncContext& shared, const Settings& settings) {
  const SessionReuse reuse;
  std::optional<Warehouse> warehouse;
  for (const std::string& table : tables_) {
    CopyOutcome outcome{table};
    try {
      if (!warehouse) warehouse.emplace(settings);
      outcome = CopyTable({*warehouse, shared.log, shared.budget}, state_, table, false);
    } catch (const Error& error) {
      outcome.failure = error;
    } catch (const std::exception& error) {
      outcome.failure = Error({.cause = error.what()});
    }
    if (IsCancelled()) return;
    const std::lock_guard lock(mutex_);
    outcomes_.push_back(std::move(outcome));
  }
}

bool BackgroundCopier::Holds(const std::string& table) const {
  return std::find(tables_.begin() + static_cast<std::ptrdiff_t>(taken_), tables_.end(), table) !=
         tables_.end();
}

std::string BackgroundCopier::CurrentTable() const {
  const std::lock_guard lock(mutex_);
  const std::size_t done = taken_ + outcomes_.size();
  return done < tables_.size() ? tables_[done] : "";
}

bool BackgroundCopier::HasOutcomes() const {
  const std::lock_guard lock(mutex_);
  return !outcomes_.empty();
}

std::vector<CopyOutcome> BackgroundCopier::TakeOutcomes() {
  const std::lock_guard lock(mutex_);
  taken_ += outcomes_.size();
  return std::exchange(outcomes_, {});
}

}  // namespace forage
