#include "transfer/sync/index/entry_sorter.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/cancellation.h"
#include "base/private_folder.h"

namespace forage {
namespace {

constexpr std::size_t kRadixEntriesMin = 24;
constexpr int kRadixBitsMax = 11;

int BitWidthOf(IndexKey number) {
  const auto high = static_cast<std::uint64_t>(number >> 64);
  return static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                    : std::bit_width(static_cast<std::uint64_t>(number)));
}

// Spreads the entries over buckets by the highest bits in which their keys differ, and sorts each.
void RadixSort(std::span<IndexEntry> entries, IndexEntry* spare) {
  IndexKey least = entries.front().key;
  IndexKey most = least;
  for (const IndexEntry& entry : entries) {
    least = entry.key < least ? entry.key : least;
    most = entry.key > most ? entry.key : most;
  }
  if (entries.size() < kRadixEntriesMin || least == most)
    return std::sort(entries.begin(), entries.end());
  const int bits = std::min(kRadixBitsMax, BitWidthOf(entries.size()));
  const int shift = std::max(0, BitWidthOf(most - least) - bits);
  const auto bucket_of = [&](const IndexEntry& entry) {
    return static_cast<std::size_t>((entry.key - least) >> shift);
  };
  std::vector<std::uint32_t> ends(std::size_t{1} << bits);
  for (const IndexEntry& entry : entries) ++ends[bucket_of(entry)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (const IndexEntry& entry : entries) spare[ends[bucket_of(entry)]++] = entry;
  std::copy_n(spare, entries.size(), entries.begin());
  std::uint32_t begin = 0;
  for (const std::uint32_t end : ends) {
    if (end - begin > 1) RadixSort(entries.subspan(begin, end - begin), spare);
    begin = end;
  }
}

void SortEntries(std::span<IndexEntry> entries) {
  if (std::is_sorted(entries.begin(), entries.end())) return;
  ByteBuffer spare;
  RadixSort(entries, reinterpret_cast<IndexEntry*>(spare.Room(entries.size_bytes())));
}

}  // namespace

EntrySorter::EntrySorter(SortSpace space)
    : scratch_folder_(std::move(space.scratch_folder)),
      entries_max_(std::max<std::size_t>(space.memory_bytes / sizeof(IndexEntry), 16)) {
  entries_.reserve(entries_max_);  // Pages that are never touched cost nothing.
}

void EntrySorter::AddAll(std::span<const IndexEntry> entries) {
  const std::lock_guard lock(mutex_);
  for (const IndexEntry& entry : entries) Add(entry);
}

void EntrySorter::Spill() {
  ThrowIfCancelled();
  if (!file_) {
    MakePrivateFolder(scratch_folder_);
    file_.emplace(scratch_folder_);
  }
  SortEntries(entries_);
  RunEncoder run([&](std::string_view bytes) { file_->Append(std::as_bytes(std::span(bytes))); });
  for (const IndexEntry& entry : entries_) run.Add(entry);
  run.Finish();
  run_ends_.push_back(file_->size_bytes());
  entries_.clear();
}

void EntrySorter::Finish() {
  is_finished_ = true;
  if (!file_) {
    SortEntries(entries_);
    sorted_count_ = entries_.size();
    return;
  }
  Spill();
  entries_.shrink_to_fit();
  const char* mapped = static_cast<const char*>(file_->Map());
  std::size_t begin = 0;
  for (const std::size_t end : run_ends_)
    runs_.emplace_back(std::string_view(mapped + std::exchange(begin, end), mapped + end));
  union_.emplace(std::vector<RunCursor>(runs_.begin(), runs_.end()));
}

const IndexEntry* EntrySorter::NextSlowly() {
  if (is_finished_) return union_ ? union_->Next() : nullptr;
  Finish();
  return Next();
}

}  // namespace forage
