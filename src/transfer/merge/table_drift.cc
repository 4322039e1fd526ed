#include "transfer/merge/table_drift.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/quoting.h"
#include "base/text.h"
#include "transfer/merge/row_condition.h"
#include "transfer/table/schema_change.h"
#include "transfer/table/table_checkpoints.h"
#include "transfer/target/target_table.h"

namespace forage {
namespace {

Error TableMismatch(const Table& table, const std::string& column, std::string cause) {
  return Error(
      {.place = table.name.ToString(),
       .cause = std::move(cause),
       .fix = fmt::format("reload it once with --mode overwrite, or run 'forage bookmark {} --set "
                          "VALUE' with the greatest {} that was taken",
                          table.name.ToString(), column)});
}

// HiveQL for the rows at or above the position. A time gets a day's room, so it holds in any zone.
std::string AtLeastHiveQl(const std::string& column, CursorKind kind, Position position) {
  const std::string name = QuoteName(column);
  return kind == CursorKind::kInteger
             ? fmt::format("{} >= {}", name, position)
             : fmt::format("to_date({}) >= date_sub('{}', 1)", name, PositionText(kind, position));
}

// Nothing if the table's rows lack the column.
std::optional<std::size_t> HeldColumn(const HeldTable& table, const std::string& name) {
  const std::optional<std::size_t> position = FindColumn(AllColumns(table.after()), name);
  return position && !table.IsAdded(*position) ? position : std::nullopt;
}

}  // namespace

void CheckTableFitsBookmark(Warehouse& warehouse, const Table& table, const std::string& column) {
  const std::optional<Bookmark> bookmark =
      BookmarkIn(ReadTableCheckpoint(warehouse, table.name, table, CheckpointKind::kBookmark));
  const bool holds_data = HoldsAnyRow(warehouse, table);
  if (!bookmark && holds_data)
    throw TableMismatch(table, column, "the table holds rows, and has no bookmark to say which");
  if (!bookmark || bookmark->is_set_by_hand) return;
  if (!HasRecordedSource(table)) {
    throw TableMismatch(table, column, "the bookmark belongs to an earlier table of this name");
  }
  if (!holds_data && !bookmark->value.empty() && !WasEmptiedByForage(warehouse, table))
    throw TableMismatch(table, column, "the table has a bookmark, but its files have been removed");
}

void CheckHoldsNewestRows(HeldTable& table, const Bookmark& bookmark) {
  const std::optional<std::size_t> position = HeldColumn(table, bookmark.column);
  if (!position || bookmark.shards.empty()) return;
  // The greatest time may have been a mistake that the source has since corrected.
  const auto newest_of =
      bookmark.kind == CursorKind::kInteger ? &ShardMark::greatest : &ShardMark::floor;
  const Position newest = std::ranges::max(bookmark.shards, {}, newest_of).*newest_of;
  if (newest == kNoPosition) return;
  const std::string condition = AtLeastHiveQl(bookmark.column, bookmark.kind, newest);
  const RowCondition is_newest(table.warehouse().settings(), {AllColumns(table.after())[*position]},
                               condition);
  std::atomic<bool> is_found = false;
  table.ReadFiles(table.ListFiles(condition), {*position}, [&](const Batch& batch, std::size_t) {
    if (!is_found && std::ranges::count(is_newest.Matches(batch), 1) > 0) is_found = true;
    return !is_found;
  });
  if (is_found) return;
  throw TableMismatch(table.after(), bookmark.column,
                      fmt::format("the table's files have changed, and no longer hold the rows at "
                                  "its bookmark, {}",
                                  bookmark.value));
}

HeldRowSkipper::HeldRowSkipper(HeldTable& table, const Schema& compared, const std::string& column,
                               CursorKind kind, Position floor)
    : columns_(AllColumns(table.after())), held_(table.warehouse().settings().home) {
  for (const Column& each : compared) {
    const std::optional<std::size_t> position = HeldColumn(table, each.name);
    if (position && std::ranges::count(compared_, *position) == 0) compared_.push_back(*position);
  }
  const std::optional<std::size_t> cursor = HeldColumn(table, column);
  std::vector<std::size_t> read = compared_;
  if (cursor && std::ranges::count(read, *cursor) == 0) read.push_back(*cursor);
  const Schema schema = ColumnsAt(columns_, read);
  const std::string condition =
      cursor && floor != kNoPosition
          ? fmt::format("({0}) OR ({0}) IS NULL", AtLeastHiveQl(column, kind, floor))
          : "true";
  const RowCondition may_come_again(table.warehouse().settings(), schema, condition);
  std::mutex mutex;
  table.ReadFiles(table.ListFiles(condition), read, [&](const Batch& batch, std::size_t) {
    std::vector<SeenRow> seen;
    for (const Digest& digest : DigestColumns(schema, AllPositions(compared_.size()),
                                              KeepRows(batch, may_come_again.Matches(batch))))
      seen.push_back({digest});
    const std::lock_guard lock(mutex);
    held_.Add(seen);
    return true;
  });
  held_.Seal();
}

Batch HeldRowSkipper::Skip(const Batch& batch) {
  RowMask is_new;
  for (const Digest& digest : DigestColumns(columns_, compared_, batch))
    is_new.push_back(!held_.Take(digest));
  return KeepRows(batch, is_new);
}

}  // namespace forage
