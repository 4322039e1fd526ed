#include "transfer/sync/log_batches.h"

#include <algorithm>

#include "base/cancellation.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/sync/new_columns.h"

namespace forage {
namespace {

// The bounds on how long the reader goes without asking whether the batch is to end.
constexpr std::chrono::milliseconds kShortestLook(20);
constexpr std::chrono::milliseconds kLongestLook(500);

}  // namespace

LogBatchReader::LogBatchReader(const SyncContext& context, const SyncState& state,
                               const FollowPace& pace, std::optional<LogPosition> until)
    : context_(context),
      choices_(state.choices),
      pace_(pace),
      until_(std::move(until)),
      start_(state.position) {
  LogRequest request{.from = state.position,
                     .wants = [this](const std::string& table) { return choices_.Takes(table); },
                     .until = until_};
  for (const auto& [name, table] : state.tables) {
    if (!table.IsLive()) continue;
    request.tables.push_back({table.definition, state.PositionOf(table)});
    definitions_[name] = context.log.Restore(table.definition);
  }
  const Job::Scope scope(job_);
  reader_ = context.log.Read(std::move(request));
  StartReading();
}

LogBatchReader::~LogBatchReader() {
  job_.Cancel();
  if (next_.valid()) next_.wait();
}

std::optional<LogBatch> LogBatchReader::Next(std::chrono::milliseconds timeout) {
  is_awaited_ = true;
  if (next_.wait_for(timeout) != std::future_status::ready) return std::nullopt;
  LogBatch batch = next_.get();
  is_awaited_ = is_cut_ = false;
  waiting_changes_ = 0;
  if (!batch.is_last) StartReading();
  return batch;
}

void LogBatchReader::StartReading() {
  due_ = Clock::now() + pace_.interval;
  next_ = std::async(std::launch::async, [this] {
    const Job::Scope scope(job_);
    return ReadBatch();
  });
}

LogBatch LogBatchReader::ReadBatch() {
  using enum LogEvent::Kind;
  LogBatch batch;
  for (Clock::time_point look_at = Clock::now() + kShortestLook;;) {
    ThrowIfCancelled();
    const std::optional<LogEvent> event = reader_->Next(look_at);
    if (!event) {
      batch.is_last = true;
      break;
    }
    if (event->kind == kBoundary) {
      if (AddBoundary(*event, batch)) break;
      const Clock::time_point now = Clock::now();
      const Clock::duration left = due_ > now ? due_ - now : pace_.interval / 10;
      look_at = now + std::clamp<Clock::duration>(left, kShortestLook, kLongestLook);
    } else if (event->kind == kCreated || event->kind == kPurged) {
      batch.may_have_new_tables = true;
    } else if (definitions_.contains(event->table)) {
      AddTableEvent(*event, batch.tables[event->table]);
    }
  }
  batch.notes = reader_->TakeNotes();
  start_ = batch.position.value_or(start_);
  has_ended_batch_ = true;
  return batch;
}

bool LogBatchReader::AddBoundary(const LogEvent& event, LogBatch& batch) {
  batch.position = event.position;
  batch.current_micros = event.is_at_end ? NowMicros() : event.commit_micros;
  const bool has_news = !batch.tables.empty() || batch.may_have_new_tables;
  if (event.is_at_end && !has_news) idle_micros_ = batch.current_micros;

  // The reader's own end follows at once, and saves an empty batch.
  if (until_ && context_.log.HasReached(event.position, *until_)) return false;
  const bool has_new_columns = std::ranges::any_of(batch.tables, [](const auto& entry) {
    return entry.second.renames || entry.second.row_count;
  });
  if (is_cut_ || has_new_columns || waiting_changes_ >= pace_.rows) return true;

  // While the last batch is being committed, a later end costs nothing and saves commits.
  const bool has_caught_up = !until_ && !has_ended_batch_ && event.is_at_end && has_news;
  return is_awaited_ && (has_caught_up || Clock::now() >= due_) &&
         (has_news || event.position != start_);
}

void LogBatchReader::AddTableEvent(const LogEvent& event, LogBatch::OfTable& table) {
  using enum LogEvent::Kind;
  LoggedTable& definition = definitions_.at(event.table);
  const auto end = [&](std::string reason) {
    table.end_reason = std::move(reason);
    definitions_.erase(event.table);
  };
  if (event.kind == kReload || event.kind == kDropped) return end(event.reason);
  if (table.renames) return end("its columns and its rows changed in one transaction");

  if (event.kind == kAltered) {
    if (!KeepsColumns(definition, event)) {
      table.renames = RenamesOf(definition, event);
      if (!table.renames) return end("its key changed, or a column took another's name");
    }
    definition = event.definition;
    table.definition = definition.stored;
    if (event.row_count) table.row_count = event.row_count;
    return;
  }
  if (table.changes == nullptr) {
    table.changes = std::make_unique<TableChanges>(context_.warehouse, context_.budget,
                                                   ChangeTargetOf(definition, choices_));
  }
  if (event.kind == kTruncated) {
    table.is_truncated = true;
    return table.changes->Truncate(event.commit_micros, event.position.text);
  }
  table.changes->Add(event.changes);
  const std::vector<RowKind>& kinds = event.changes.kinds;
  waiting_changes_ += std::ssize(kinds) - std::ranges::count(kinds, RowKind::kUpdateBefore);
}

}  // namespace forage
