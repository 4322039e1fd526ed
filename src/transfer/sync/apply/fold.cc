#include "transfer/sync/apply/fold.h"

#include <algorithm>

#include "base/cancellation.h"

namespace forage {
namespace {

// In an entry, it stands for both rows of an update that keeps its key.
constexpr auto kWholeUpdate = static_cast<ChangeKind>(7);

void AddChangedKeys(const PendingBatch& batch, const IndexedTable& table, EntrySorter& sorter) {
  const std::vector<IndexKey> keys = table.KeysOf(batch.rows);
  const std::span<const ChangeKind> kinds = batch.Kinds();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (kinds[i] == ChangeKind::kTruncate) continue;
    const bool keeps_key = kinds[i] == ChangeKind::kUpdateBefore && keys[i] == keys[i + 1];
    const Ending change{batch.first_row + static_cast<std::int64_t>(i),
                        keeps_key ? kWholeUpdate : kinds[i]};
    sorter.Add({keys[i], change.Pack()});
    if (keeps_key) ++i;
  }
}

// Takes the changes of one key after another, each key's in their order.
class KeyFolder {
 public:
  KeyFolder(const PendingChanges& changes, IndexedTable& table,
            const std::function<void(Version, Ending)>& ended)
      : table_(table),
        truncations_(changes.truncations()),
        ended_(ended),
        cursor_(table.index()),
        stays_(changes.rows()) {}

  void BeginKey(IndexKey key) {
    table_.Find(cursor_, key, versions_);
    last_row_ = -1;
  }

  void Take(Ending change) {
    TruncateBefore(change.row);
    if (change.kind == kWholeUpdate) {
      Remove({change.row, ChangeKind::kUpdateBefore});
      versions_.push_back(Version::Pending(change.row + 1).bits());
    } else if (AddsRow(change.kind)) {
      if (table_.has_key()) EndAll(change);
      versions_.push_back(Version::Pending(change.row).bits());
    } else {
      Remove(change);
    }
  }

  void EndKey() {
    TruncateBefore(INT64_MAX);
    for (const std::uint64_t bits : versions_) {
      if (const Version version(bits); !version.IsStored()) stays_[version.row()] = true;
    }
    versions_.clear();
  }

  std::vector<bool> TakeStaying() { return std::move(stays_); }

 private:
  // With a key, a row that is already gone does no harm, so changes can be applied again.
  void Remove(Ending change) {
    if (table_.has_key()) return EndAll(change);
    if (versions_.empty()) throw MustReload("the copy lacks a row that the source has changed");
    ended_(Version(versions_.back()), change);
    versions_.pop_back();
  }

  void EndAll(Ending change) {
    for (const std::uint64_t bits : versions_) ended_(Version(bits), change);
    versions_.clear();
  }

  void TruncateBefore(std::int64_t row) {
    const auto next = std::ranges::upper_bound(truncations_, std::exchange(last_row_, row));
    if (next != truncations_.end() && *next < row) EndAll({*next, ChangeKind::kTruncate});
  }

  const IndexedTable& table_;
  const std::vector<std::int64_t>& truncations_;
  const std::function<void(Version, Ending)>& ended_;
  FileIndex::Cursor cursor_;
  std::vector<bool> stays_;
  std::vector<std::uint64_t> versions_;  // The key's rows, so far.
  std::int64_t last_row_ = -1;
};

}  // namespace

std::vector<bool> FoldChanges(const PendingChanges& changes, IndexedTable& table,
                              const std::function<void(Version, Ending)>& ended) {
  KeyFolder folder(changes, table, ended);
  EntrySorter sorter(table.space());
  for (std::size_t i = 0; i < changes.BatchCount(); ++i) {
    ThrowIfCancelled();
    AddChangedKeys(changes.At(i), table, sorter);
  }
  for (const IndexEntry* entry = sorter.Next(); entry != nullptr; folder.EndKey()) {
    const IndexKey key = entry->key;
    folder.BeginKey(key);
    for (; entry != nullptr && entry->key == key; entry = sorter.Next())
      folder.Take(Ending::Unpack(entry->value));
  }
  return folder.TakeStaying();
}

void RowCollector::Add(std::uint64_t address) {
  constexpr std::size_t kWaitingMax = 1 << 16;
  waiting_.push_back(address);
  if (waiting_.size() == kWaitingMax) Flush();
}

void RowCollector::Flush() {
  ThrowIfCancelled();
  if (!std::ranges::is_sorted(waiting_)) std::ranges::sort(waiting_);
  for (auto begin = waiting_.begin(); begin != waiting_.end();) {
    const std::size_t file = FileOf(*begin);
    const auto end = std::lower_bound(begin, waiting_.end(), AddressOf(file + 1, 0));
    std::transform(begin, end, begin, PositionOf);
    rows_[file].addMany(end - begin, &*begin);
    begin = end;
  }
  waiting_.clear();
}

RowsByFile RowCollector::Finish() {
  Flush();
  return std::move(rows_);
}

}  // namespace forage
