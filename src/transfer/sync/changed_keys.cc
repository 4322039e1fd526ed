#include "transfer/sync/changed_keys.h"

#include <algorithm>

#include "transfer/sync/logged_tables.h"
#include "transfer/sync/new_columns.h"
#include "types/projection.h"
#include "types/row_filter.h"

namespace forage {
namespace {

constexpr std::size_t kChangedKeysMax = 8'000'000;
constexpr std::size_t kUncompactedKeysMax = 1'000'000;

}  // namespace

ChangedKeys::ChangedKeys(ChangeLog& log, const LoggedTable& table, const LogPosition& from,
                         const LogPosition& until)
    : key_names_(ColumnNames(ColumnsAt(table.columns, IdentifyingColumns(table)))) {
  using enum LogEvent::Kind;
  const std::unique_ptr<LogReader> reader = ReadOneTable(log, table, from, until);
  while (const auto event = reader->Next(LogReader::Clock::now() + std::chrono::seconds(1))) {
    if (event->kind == kChanges) {
      Add(table, event->changes);
    } else if (event->kind == kTruncated) {
      throw Unknown("it was truncated");
    } else if (event->kind == kAltered && !KeepsColumns(table, *event)) {
      throw Unknown("its columns have changed");
    } else if (event->kind == kReload || event->kind == kDropped) {
      throw Unknown(event->reason);
    }
  }
  Compact();
}

void ChangedKeys::Add(const LoggedTable& table, const RowChanges& changes) {
  const std::vector<std::size_t> key = IdentifyingColumns(table);
  const std::vector<Digest> keys = DigestColumns(table.columns, key, changes.rows);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const auto is_absent = [&](std::size_t column) { return IsAbsent(changes, column, row); };
    if (std::ranges::none_of(key, is_absent)) {
      keys_.push_back(keys[row]);
    } else if (!std::ranges::all_of(key, is_absent)) {
      throw Unknown("a new key was logged in part");
    }
  }
  if (keys_.size() > compacted_size_ + std::max(kUncompactedKeysMax, compacted_size_ / 4))
    Compact();
}

void ChangedKeys::Compact() {
  std::ranges::sort(keys_);
  keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
  compacted_size_ = keys_.size();
  if (compacted_size_ > kChangedKeysMax) throw Unknown("millions of its rows have changed");
}

Batch ChangedKeys::Without(const Schema& columns, const Batch& rows) const {
  if (keys_.empty()) return rows;
  std::vector<std::size_t> key;
  for (const std::string& name : key_names_) {
    const std::optional<std::size_t> position = FindColumn(columns, name);
    if (!position) return rows;  // The comparison reports the missing column.
    key.push_back(*position);
  }
  RowMask is_kept;
  for (const Digest& digest : DigestColumns(columns, key, rows))
    is_kept.push_back(std::ranges::binary_search(keys_, digest) ? 0 : 1);
  return KeepRows(rows, is_kept);
}

}  // namespace forage
