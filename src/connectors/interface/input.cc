#include "connectors/interface/input.h"

#include <arrow/record_batch.h>

#include "base/text.h"
#include "types/column_view.h"

namespace forage {

std::string InputFacts::Identity(const std::string& own_name) const {
  std::vector<std::string> parts = identity_prefix;
  parts.push_back(own_name);
  parts.insert(parts.end(), identity_suffix.begin(), identity_suffix.end());
  return Join(parts, "\n");
}

std::vector<Digest> KeyDigests::Of(const Batch& keys) const {
  return DigestRows(ViewColumns(key_, *keys), keys->num_rows());
}

std::unique_ptr<KeyDigests> Input::CompareKeys(Schema key, const std::string& /*shard_column*/) {
  return std::make_unique<KeyDigests>(std::move(key));
}

std::vector<std::string> KeyWithShard(Input& input, const std::string& shard_column) {
  const bool is_sharded = input.facts().is_sharded;
  if (is_sharded && shard_column.empty()) return {};
  std::vector<std::string> key = input.FindKey("");
  if (!key.empty() && is_sharded) key.push_back(shard_column);
  return key;
}

}  // namespace forage
