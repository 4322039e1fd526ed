#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transfer/import/import.h"

namespace forage {

// How an incremental import treats changed rows, from its flags, its table and its source's key.
struct ChangePlan {
  ImportRequest request;  // With the key and the shard's column that the user left to forage.
  // In a table that has not chosen, these columns show that a row has come again.
  std::vector<std::string> watched_key;
  bool is_source_key = false;  // The key, or the watched one, is a unique key of the source.
  Properties remembered;       // For the table, so that later runs need no flag.
  std::vector<std::string> notes;
};

ChangePlan PlanChanges(const ImportRequest& request, const std::optional<Table>& existing);

// Names the column that an incremental import gave the table for its shards, if the user has not.
void UseRememberedShardColumn(const Table& table, mysql::ReadRequest& read);

// The SELECT that gives the import's rows, if they are on a MySQL server.
std::optional<mysql::ReadRequest> ServerRead(const ImportRequest& request);

// The source's own key, and for shards the column that names them. Empty if it lacks either.
std::vector<std::string> SourceKeyWithShard(const mysql::ReadRequest& read);

// In any letter case.
bool HasName(const std::vector<std::string>& names, std::string_view name);

}  // namespace forage
