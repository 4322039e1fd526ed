#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/checkpoint.h"
#include "connectors/interface/position.h"
#include "connectors/interface/seen_rows.h"

namespace forage {

inline constexpr std::int64_t kNotCounted = -1;

struct ShardMark {
  std::string name;
  Position greatest = kNoPosition;
  // The next run reads from here, and the bookmark lists the rows at or above it that were taken.
  Position floor = kNoPosition;
  std::int64_t rows_below = kNotCounted;  // The source's rows below the floor.

  bool operator==(const ShardMark&) const = default;
};

// How far an incremental read has come: the header of a checkpoint whose body is SeenRows.
struct Bookmark {
  std::string value;  // The greatest taken, for users. Empty before any.
  // If so, it has no marks, and the next import adopts it whatever its source.
  bool is_set_by_hand = false;
  // Such a value named no zone, so for a TIMESTAMP it may be in UTC or as the table shows it.
  bool may_be_local = false;
  std::string source;
  std::string filter_hash;  // The user's SQL may hold secrets.
  std::string column;
  CursorKind kind = CursorKind::kInteger;
  std::int64_t lookback = 0;
  bool takes_changes = false;
  // The columns that tell one row from another, beside its position.
  std::vector<std::string> identity;
  std::string identity_kinds;  // A letter for each, which changes when its digests would.
  bool is_identity_a_key = false;
  std::vector<ShardMark> shards;  // SeenRow::shard counts in these.
  // The size of the table's files after the commit. Another shows that something else wrote to it.
  std::int64_t table_bytes = kNotCounted;

  bool operator==(const Bookmark&) const = default;
};

std::optional<Bookmark> BookmarkIn(const std::optional<StoredCheckpoint>& stored,
                                   SeenRows* rows = nullptr);
nlohmann::json HeaderOf(const Bookmark& bookmark);

// A bookmark from which the next read takes the rows above `value`.
Bookmark BookmarkSetByHand(const std::optional<Bookmark>& old, const std::string& value);

// Where a saved job's bookmark lies, if it has one yet.
Path JobBookmarkFile(const Store& store, const std::string& job);

}  // namespace forage
