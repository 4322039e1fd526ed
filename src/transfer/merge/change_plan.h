#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transfer/table/import_request.h"

namespace forage {

// How an incremental import treats changed rows, from its flags, its table and its source's key.
struct ChangePlan {
  ImportRequest request;     // With the key that the user left to forage.
  std::string shard_column;  // The user's, or the one that forage has chosen.
  // In a table that has not chosen, these columns show that a row has come again.
  std::vector<std::string> watched_key;
  bool is_source_key = false;  // The key, or the watched one, is a unique key of the source.
  Properties remembered;       // For the table, so that later runs need no flag.
  std::vector<std::string> notes;
};

ChangePlan PlanChanges(Input& input, const ImportRequest& request,
                       const std::optional<Table>& existing);

// The user's column for the shards' names, or else the one that an incremental import gave the
// table.
std::string ShardColumnOf(const InputFacts& input, const Table& table);

}  // namespace forage
