#include "storage/sort/row_sorter.h"

#include <malloc.h>

#include <algorithm>

#include "base/parallel.h"

namespace forage {
namespace {

// A larger buffer falls out of the caches, and costs more than the runs that it saves.
constexpr std::size_t kSortBufferBytesMax = 32 << 20;
constexpr std::size_t kMarkBytesMax = 4 << 20;
constexpr std::size_t kRowsFetchedAhead = 8;

}  // namespace

void RowSorter::Buffer::Add(std::string_view key, std::string_view tie_break,
                            std::string_view payload) {
  const std::size_t offset = rows_.size();
  SortedRow::Append(key, tie_break, payload, rows_);
  entries_.push_back({.offset = offset});
  row_bytes_max_ = std::max(row_bytes_max_, rows_.size() - offset);
  // Half, since the source holds memory too until the merge begins.
  if (rows_.size() + entries_.size() * sizeof(Entry) >=
      std::min(sorter_.buffer_bytes_ / 2, kSortBufferBytesMax)) {
    Spill();
  }
}

void RowSorter::Buffer::Spill() {
  if (entries_.empty()) return;
  const char* start = rows_.data();
  const auto row_of = [start](const Entry& entry) { return SortedRow(start + entry.offset); };
  // What all the keys start with would waste their prefixes.
  std::string_view shared = row_of(entries_[0]).key();
  for (auto entry = entries_.begin(); entry != entries_.end() && !shared.empty(); ++entry)
    shared = {shared.begin(), std::ranges::mismatch(shared, row_of(*entry).key()).in1};
  for (Entry& entry : entries_) entry.prefix = PrefixOf(row_of(entry).key().substr(shared.size()));
  const auto precedes = [&](const Entry& one, const Entry& other) {
    return one.prefix != other.prefix ? one.prefix < other.prefix : row_of(one) < row_of(other);
  };
  if (!std::ranges::is_sorted(entries_, precedes)) std::ranges::sort(entries_, precedes);

  if (!file_) file_ = sorter_.NewFile();
  RunWriter run = sorter_.NewRun(file_);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const char* ahead =
        start + entries_[std::min(i + kRowsFetchedAhead, entries_.size() - 1)].offset;
    for (int line = 0; line < 3; ++line) __builtin_prefetch(ahead + 64 * line);
    run.Add(row_of(entries_[i]));
  }
  sorter_.AddRun(run.Finish());
  if (rows_.size() > kSortBufferBytesMax / 2 * 3) rows_ = {};  // A huge row's room.
  rows_.Truncate(0);
  entries_.clear();
}

RowSorter::RowSorter(std::filesystem::path scratch_folder, std::size_t memory_bytes,
                     std::size_t threads)
    : scratch_folder_(std::move(scratch_folder)),
      threads_(threads),
      thread_bytes_(memory_bytes * 7 / 8 / threads),
      mark_bytes_max_(std::min(memory_bytes / 8, kMarkBytesMax)),
      buffer_bytes_(thread_bytes_) {}

RowSorter::Buffer& RowSorter::NewBuffer() {
  const std::lock_guard lock(mutex_);
  buffer_bytes_ = thread_bytes_ * threads_ / std::max(threads_, buffers_.size() + 1);
  return buffers_.emplace_back(*this);
}

void RowSorter::Finish() {
  ParallelFor(buffers_.size(), threads_,
              [&](std::size_t index) { std::next(buffers_.begin(), index)->Spill(); });
  for (const Buffer& buffer : buffers_)
    row_bytes_max_ = std::max(row_bytes_max_, buffer.row_bytes_max_);
  const std::size_t reader_bytes = std::max(kRunBufferBytes, row_bytes_max_);
  buffers_.clear();
  malloc_trim(0);  // What the reading threads have freed would otherwise stay theirs.
  const std::size_t runs_max = std::max<std::size_t>(thread_bytes_ / reader_bytes, 2);
  if (runs_.size() <= runs_max) return;
  const std::shared_ptr<UnnamedFile> file = NewFile();
  while (runs_.size() > runs_max)
    MergeFirstRuns(std::min(runs_max, runs_.size() - runs_max + 1), file);
}

void RowSorter::MergeFirstRuns(std::size_t count, const std::shared_ptr<UnnamedFile>& file) {
  const auto merged = std::span(runs_).first(count);
  RunWriter run = NewRun(file);
  for (RunMerger rows(merged, ""); const SortedRow* row = rows.Next();) run.Add(*row);
  for (const SortedRun& old : merged) {
    old.file->Release(old.marks[0].offset, old.end_offset - old.marks[0].offset);
    mark_bytes_ -= old.MarkBytes();
  }
  runs_.erase(runs_.begin(), runs_.begin() + std::ssize(merged));
  AddRun(run.Finish());
}

std::int64_t RowSorter::KeepFirstOfEachKey() {
  RunWriter run = NewRun(NewFile());
  std::int64_t without_payload = 0;
  std::string last_key;
  for (RunMerger rows = From(""); const SortedRow* row = rows.Next();) {
    if (row->key() == last_key) continue;
    last_key = row->key();
    if (row->payload().empty()) {
      ++without_payload;
    } else {
      run.Add(*row);
    }
  }
  runs_.clear();
  mark_bytes_ = 0;
  AddRun(run.Finish());
  return without_payload;
}

std::vector<std::string> RowSorter::SplitKeys(int ranges) const {
  std::vector<std::string_view> samples;
  for (const SortedRun& run : runs_) {
    for (const SortedRun::Mark& mark : run.marks) samples.push_back(mark.key);
  }
  std::ranges::sort(samples);
  std::vector<std::string> keys;
  const std::int64_t row_count = rows();
  for (int range = 1; range < ranges && row_count > 0; ++range) {
    // At most `stride_` rows lie before a sample for each earlier one. So this one is not too late,
    // and the exact key is a short merge away.
    const std::int64_t position = row_count * range / ranges;
    RunMerger merger = From(samples[position / stride_]);
    while (merger.position() < position) merger.Next();
    const std::string_view key = merger.Next()->key();
    if (key != (keys.empty() ? samples[0] : keys.back())) keys.emplace_back(key);
  }
  return keys;
}

std::int64_t RowSorter::rows() const {
  std::int64_t rows = 0;
  for (const SortedRun& run : runs_) rows += run.rows;
  return rows;
}

std::int64_t RowSorter::size_bytes() const {
  std::int64_t bytes = 0;
  for (const SortedRun& run : runs_) bytes += run.end_offset - run.marks[0].offset;
  return bytes;
}

std::shared_ptr<UnnamedFile> RowSorter::NewFile() const {
  std::error_code reported_below;
  std::filesystem::create_directories(scratch_folder_, reported_below);
  return std::make_shared<UnnamedFile>(scratch_folder_);
}

RunWriter RowSorter::NewRun(std::shared_ptr<UnnamedFile> file) {
  const std::lock_guard lock(mutex_);
  return {std::move(file), stride_};
}

void RowSorter::AddRun(SortedRun run) {
  if (run.rows == 0) return;
  const std::lock_guard lock(mutex_);
  run.ThinMarks(stride_);
  mark_bytes_ += run.MarkBytes();
  runs_.push_back(std::move(run));
  const auto can_thin = [](const SortedRun& held) { return held.marks.size() > 1; };
  while (mark_bytes_ > mark_bytes_max_ && std::ranges::any_of(runs_, can_thin)) {
    stride_ *= 2;
    mark_bytes_ = 0;
    for (SortedRun& held : runs_) {
      held.ThinMarks(stride_);
      mark_bytes_ += held.MarkBytes();
    }
  }
}

}  // namespace forage
