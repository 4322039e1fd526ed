#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/collation.h"
#include "types/row_digest.h"

namespace forage {

// Gives keys one digest where their source takes them for the same key, as MySQL does 'bob' and
// 'Bob' under most collations.
class KeyDigests {
 public:
  // With no source, keys are equal only if their values are.
  KeyDigests(Schema key, const std::optional<mysql::ReadRequest>& source);

  const Schema& key() const { return key_; }
  // The batch has only the key's columns. Safe from any thread.
  std::vector<Digest> Of(const Batch& keys) const;

 private:
  // For each column of the key. Null where its values are compared as they are.
  using ColumnCollations = std::vector<mysql::Collation*>;

  std::vector<Digest> Under(const ColumnCollations& collations, const Batch& keys) const;

  Schema key_;
  std::map<mysql::CollationName, std::unique_ptr<mysql::Collation>> collations_;
  ColumnCollations usual_;  // The first shard's.
  std::map<std::string, ColumnCollations, std::less<>> unusual_shards_;
  std::optional<std::size_t> shard_column_;
};

}  // namespace forage
