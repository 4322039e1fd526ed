#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/bookmark.h"
#include "connectors/interface/increment.h"
#include "connectors/mysql/read_request.h"

namespace forage::mysql {

// What one run reads of a shard.
struct ShardRead {
  Address address;  // Its table is empty if the shard was not among those listed.
  Position from = kNoPosition;
  std::int64_t rows_below = 0;  // Those below `from`, or kNotCounted.
};

// What one run of an incremental import asks MySQL for.
struct IncrementPlan {
  Cursor cursor;
  // Its extra columns are the row's position, part of its identity, and any tag.
  ReadRequest request;
  Address server;                           // With no wildcard, for a connection of one's own.
  std::size_t hidden_columns = 0;           // At the end of each row, and not the user's.
  std::vector<std::string> shown_identity;  // The rest of the identity, among the user's columns.
  Bookmark bookmark;                        // The next one, with its marks not yet moved.
  std::vector<ShardRead> shards;            // As the bookmark's.
  // A number that tells rows at one position apart, and that the server can add up.
  std::string tag_sql = "0";
  bool has_same_identity = false;  // A row has the digest that it had in the last run.
  std::vector<std::string> notes;

  bool HasTag() const { return tag_sql != "0"; }
  bool WasRead(std::size_t shard) const {
    return !shards[shard].address.table.empty() || !request.selection.query.empty();
  }
};

// Refuses a bookmark that belongs to another source, filter or column.
IncrementPlan PlanIncrement(const ReadRequest& request, const Increment& increment,
                            bool takes_changes, const std::optional<Bookmark>& old);

}  // namespace forage::mysql
