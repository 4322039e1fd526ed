#include "connectors/mysql/incremental/new_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/text.h"
#include "connectors/mysql/incremental/edited_rows.h"
#include "connectors/mysql/incremental/late_rows.h"
#include "connectors/mysql/incremental/source_drift.h"
#include "types/projection.h"
#include "types/row_filter.h"
#include "types/whole_number.h"

namespace forage::mysql {
namespace {

class WindowedRows : public Read, IncrementalRead {
 public:
  WindowedRows(const ReadRequest& request, const ReadPlan& asked,
               std::filesystem::path scratch_folder)
      : request_(request),
        increment_(*asked.increment),
        scratch_folder_(std::move(scratch_folder)),
        window_(scratch_folder_),
        read_(scratch_folder_),
        old_(BookmarkIn(asked.checkpoint, &window_)),
        plan_(PlanIncrement(request, increment_, asked.takes_changes, old_)),
        source_(OpenSource(plan_.request)) {
    window_.Seal();
    tallies_.resize(plan_.shards.size());
    for (const SeenRow& row : window_.rows()) tallies_[row.shard].window_rows += row.count;
    const Bookmark& marks = plan_.bookmark;
    if (!asked.takes_changes && !marks.is_identity_a_key && marks.kind == CursorKind::kInteger)
      edits_.emplace(window_);
    for (std::uint32_t i = 0; i < marks.shards.size(); ++i)
      shard_numbers_[marks.shards[i].name] = i;
    TakeSchema();
  }

  void Start(const Schema& wanted) override {
    source_->Start(wanted);
    TakeSchema();
  }

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return source_->SplitCount(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return std::make_unique<Reader>(*this, source_->OpenSplit(index));
  }
  void Abort() override { source_->Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override {
    return old_ ? std::nullopt : source_->EstimatedRows();
  }
  IncrementalRead* AsIncremental() override { return this; }

  SourceDefinition Describe() const override {
    SourceDefinition definition = source_->Describe();
    definition.columns = schema_;
    return definition;
  }

  void OnKnownRows(std::function<void(const Batch&)> take) override {
    take_known_rows_ = std::move(take);
  }
  Position Floor() const override {
    return std::ranges::min(plan_.shards, {}, &ShardRead::from).from;
  }
  bool HasNewOldRows() const override {
    return std::ranges::any_of(tallies_, &ShardTally::has_new_old_rows);
  }

  std::vector<std::string> UniqueColumns() const override {
    const bool is_sharded = request_.address.HasWildcards();
    if (!plan_.bookmark.is_identity_a_key || (is_sharded && request_.shard_column.empty()))
      return {};
    std::vector<std::string> names = plan_.bookmark.identity;
    names.push_back(plan_.cursor.name());
    if (is_sharded) names.push_back(request_.shard_column);
    return names;
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = source_->Notes();
    notes.insert(notes.end(), plan_.notes.begin(), plan_.notes.end());
    if (edits_ && edits_->count() > 0) {
      notes.push_back(
          fmt::format("Left {} as first imported, though edited since; --key takes edits.",
                      Counted(edits_->count(), "row")));
    }
    return notes;
  }

  std::optional<Checkpoint> Finish() override {
    if (!MoveBookmark()) return std::nullopt;
    Bookmark& bookmark = plan_.bookmark;
    if (old_) bookmark.table_bytes = old_->table_bytes;  // The target keeps that up to date.
    const bool has_lost_rows = std::ranges::any_of(
        window_.rows(), [&](const SeenRow& row) { return row.count > 0 && IsSettled(row); });
    const bool has_new_rows = std::ranges::any_of(tallies_, &ShardTally::has_new_rows);
    return Checkpoint{HeaderOf(bookmark),
                      [this](const Checkpoint::Append& append) { AppendWindow(append); },
                      bookmark != old_ || has_new_rows || has_lost_rows};
  }

  void AddTo(Report& report) const override {
    source_->AddTo(report);
    const std::string& value = plan_.bookmark.value;
    if (value.empty()) return;
    report.fields["bookmark"] = value;
    report.remarks.push_back(fmt::format("The bookmark is at {}.", value));
    if (report.rows == 0) report.headline = fmt::format("No new rows for {}.", report.target);
  }

 private:
  class Reader : public BatchReader {
   public:
    Reader(WindowedRows& rows, std::unique_ptr<BatchReader> reader)
        : rows_(rows), reader_(std::move(reader)) {}

    Batch Next() override {
      while (reader_) {
        if (const Batch batch = reader_->Next()) {
          Batch fresh = rows_.Sift(batch);
          if (fresh->num_rows() > 0) return fresh;
          continue;
        }
        reader_.reset();
        if (++rows_.finished_splits_ == rows_.SplitCount() && rows_.edits_)
          released_ = rows_.edits_->Release();
      }
      return next_released_ < released_.size() ? released_[next_released_++] : nullptr;
    }

   private:
    WindowedRows& rows_;
    std::unique_ptr<BatchReader> reader_;
    std::vector<Batch> released_;
    std::size_t next_released_ = 0;
  };

  // False if it must stay as it is, for a later run to judge.
  bool MoveBookmark() {
    // A new session, since the first would have timed out during a long read.
    Connection connection(plan_.server);
    if (!request_.time_zone.empty()) connection.SetTimeZone(request_.time_zone);
    for (const SeenRow& row : window_.rows()) tallies_[row.shard].missing_rows += row.count;
    if (old_ && !CheckSourceFitsBookmark(connection, increment_, tallies_,
                                         edits_ ? edits_->count() : 0, old_->is_set_by_hand, plan_))
      return false;

    AdvanceMarks(connection, read_, scratch_folder_, plan_);
    Bookmark& bookmark = plan_.bookmark;
    const Position greatest = std::ranges::max(bookmark.shards, {}, &ShardMark::greatest).greatest;
    if (greatest != kNoPosition) {
      bookmark.value = increment_.job.empty() ? PositionText(bookmark.kind, greatest)
                                              : plan_.cursor.ToSessionText(connection, greatest);
    }
    return true;
  }

  void TakeSchema() {
    const Schema& all = source_->schema();
    schema_.assign(all.begin(), all.end() - plan_.hidden_columns);
    position_column_ = all.size() - plan_.request.selection.extra_columns.size();
    identity_columns_.resize(all.size() - position_column_ - (plan_.HasTag() ? 1 : 0));
    std::iota(identity_columns_.begin(), identity_columns_.end(), position_column_);
    for (const std::string& name : plan_.shown_identity)
      identity_columns_.push_back(*FindColumn(schema_, name));
  }

  std::uint32_t ShardNumber(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto [found, is_new] = shard_numbers_.try_emplace(std::string(name), plan_.shards.size());
    if (is_new) {  // It was created after the shards were listed, and so was read whole.
      plan_.shards.emplace_back();
      tallies_.emplace_back();
      plan_.bookmark.shards.push_back({.name = found->first});
    }
    return found->second;
  }

  std::vector<ReadRow> Identify(const Batch& batch) {
    const std::vector<ColumnView> columns = ViewColumns(source_->schema(), *batch);
    const std::vector<Digest> digests = DigestColumns(source_->schema(), identity_columns_, batch);
    const ColumnView& positions = columns[position_column_];
    const bool has_tag = plan_.HasTag();
    std::vector<ReadRow> read(digests.size());
    std::string_view name;
    std::uint32_t shard = 0;
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      if (!plan_.request.shard_column.empty() && columns[position_column_ - 1].Bytes(row) != name) {
        name = columns[position_column_ - 1].Bytes(row);
        shard = ShardNumber(name);
      }
      read[row] = {{{digests[row].high, digests[row].low + shard}, kNoPosition, shard},
                   has_tag ? IntegerAt(columns.back(), row) : 0};
      if (positions.IsNull(row)) continue;
      plan_.cursor.CheckInRange(read[row].seen.position = IntegerAt(positions, row));
    }
    return read;
  }

  Batch Sift(const Batch& batch) {
    const std::vector<ReadRow> read = Identify(batch);
    const Batch rows = ColumnsAt(batch, AllPositions(schema_.size()));
    RowMask is_known(read.size());
    RowMask is_fresh(read.size());
    const std::lock_guard lock(mutex_);
    for (std::size_t row = 0; row < read.size(); ++row) {
      const SeenRow& seen = read[row].seen;
      ShardTally& tally = tallies_[seen.shard];
      tally.greatest = std::max(tally.greatest, seen.position);
      is_known[row] = window_.Take(seen.digest) ? 1 : 0;
      if (is_known[row] != 0) continue;
      tally.has_new_rows = true;
      tally.has_new_old_rows |= seen.position <= plan_.bookmark.shards[seen.shard].greatest;
      is_fresh[row] = edits_ && edits_->Hold(seen, rows, row) ? 0 : 1;
    }
    read_.Append(read);
    if (take_known_rows_) take_known_rows_(KeepRows(rows, is_known));
    return KeepRows(rows, is_fresh);
  }

  bool IsSettled(const SeenRow& row) const {
    return increment_.deletes || plan_.WasRead(row.shard);
  }

  void AppendWindow(const Checkpoint::Append& append_bytes) const {
    const auto append = [&](std::span<const SeenRow> rows) {
      append_bytes({reinterpret_cast<const char*>(rows.data()), rows.size_bytes()});
    };
    read_.ReadAll([&](const std::vector<ReadRow>& rows) {
      std::vector<SeenRow> in_window;
      for (const auto& [seen, tag] : rows) {
        if (seen.position == kNoPosition ||
            seen.position >= plan_.bookmark.shards[seen.shard].floor)
          in_window.push_back(seen);
      }
      if (!in_window.empty()) append(in_window);
    });
    // A shard that is away for now keeps its rows.
    std::vector<SeenRow> kept;
    std::ranges::copy_if(window_.rows(), std::back_inserter(kept),
                         [&](const SeenRow& row) { return row.count > 0 && !IsSettled(row); });
    append(kept);
  }

  ReadRequest request_;
  Increment increment_;
  std::filesystem::path scratch_folder_;
  SeenRows window_;             // What earlier runs took, and this one has not yet met again.
  ScratchArray<ReadRow> read_;  // All that this run has read.
  std::optional<Bookmark> old_;
  IncrementPlan plan_;
  std::unique_ptr<Read> source_;
  std::optional<EditedRows> edits_;
  Schema schema_;
  std::size_t position_column_ = 0;
  std::vector<std::size_t> identity_columns_;
  std::function<void(const Batch&)> take_known_rows_;

  std::mutex mutex_;  // Guards read_, the plan's shards, their numbers and their tallies.
  std::vector<ShardTally> tallies_;
  std::map<std::string, std::uint32_t> shard_numbers_;
  std::atomic<std::size_t> finished_splits_ = 0;
};

}  // namespace

std::unique_ptr<Read> OpenNewRows(const ReadRequest& request, const ReadPlan& plan,
                                  const std::filesystem::path& scratch_folder) {
  return std::make_unique<WindowedRows>(request, plan, scratch_folder);
}

}  // namespace forage::mysql
