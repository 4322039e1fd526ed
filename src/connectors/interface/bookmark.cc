#include "connectors/interface/bookmark.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>

#include "base/text.h"
#include "warehouse/table_bookmark.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ShardMark, name, greatest, floor, rows_below)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Bookmark, value, is_set_by_hand, may_be_local,
                                                source, filter_hash, column, kind, lookback,
                                                takes_changes, identity, identity_kinds,
                                                is_identity_a_key, shards, table_bytes)

namespace {

// False if they are cut off, or name a shard that the bookmark lacks.
bool ReadSeenRows(const InputFile& file, std::int64_t offset, std::size_t shard_count,
                  SeenRows& rows) {
  std::vector<SeenRow> piece(1 << 15);
  while (const std::size_t size = file.ReadAt(
             offset, {reinterpret_cast<char*>(piece.data()), piece.size() * sizeof(SeenRow)})) {
    const std::span read(piece.data(), size / sizeof(SeenRow));
    if (size % sizeof(SeenRow) != 0 ||
        std::ranges::any_of(read, [&](const SeenRow& row) { return row.shard >= shard_count; }))
      return false;
    rows.Add(read);
    offset += size;
  }
  return true;
}

}  // namespace

std::optional<Bookmark> BookmarkIn(const std::optional<StoredCheckpoint>& stored, SeenRows* rows) {
  if (!stored) return std::nullopt;
  Bookmark bookmark = stored->header;
  if (rows != nullptr &&
      !ReadSeenRows(*stored->file, stored->body_offset, bookmark.shards.size(), *rows))
    throw stored->Damaged();
  return bookmark;
}

nlohmann::json HeaderOf(const Bookmark& bookmark) { return bookmark; }

Bookmark BookmarkSetByHand(const std::optional<Bookmark>& old, const std::string& value) {
  // The next import may follow another column, so the value alone says which kind it is.
  const CursorKind kind = ParseInteger(Trim(value)) ? CursorKind::kInteger : CursorKind::kDateTime;
  const Position position = ParsePosition(kind, value);
  const bool is_date = old && old->kind == CursorKind::kDate && kind != CursorKind::kInteger;
  return {.value = PositionText(is_date ? CursorKind::kDate : kind, position),
          .is_set_by_hand = true,
          .may_be_local = kind != CursorKind::kInteger && !Trim(value).ends_with('Z') &&
                          !Trim(value).ends_with(" UTC"),
          .kind = kind,
          .identity = old && !old->is_identity_a_key ? old->identity : std::vector<std::string>()};
}

Path JobBookmarkFile(const Store& store, const std::string& job) {
  return BookmarksFolder(store) / fmt::format("job-{:016x}", StableHash(job));
}

}  // namespace forage
