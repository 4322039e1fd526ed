#pragma once

#include <map>
#include <memory>
#include <optional>

#include "connectors/mysql/collation.h"

namespace forage::mysql {

// Compares keys as the server does, to which 'bob' is 'Bob' under most collations.
class CollatedKeys : public KeyDigests {
 public:
  CollatedKeys(Schema key_columns, const ReadRequest& source);

  std::vector<Digest> Of(const Batch& keys) const override;

 private:
  // For each column of the key. Null where its values are compared as they are.
  using ColumnCollations = std::vector<Collation*>;

  std::vector<Digest> Under(const ColumnCollations& collations, const Batch& keys) const;

  std::map<CollationName, std::unique_ptr<Collation>> collations_;
  ColumnCollations usual_;  // The first shard's.
  std::map<std::string, ColumnCollations, std::less<>> unusual_shards_;
  std::optional<std::size_t> shard_column_;
};

}  // namespace forage::mysql
