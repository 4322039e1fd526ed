#include "connectors/mysql/collated_keys.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include "types/column_builder.h"

namespace forage::mysql {

CollatedKeys::CollatedKeys(Schema key_columns, const ReadRequest& source)
    : KeyDigests(std::move(key_columns)), usual_(key().size()) {
  shard_column_ = FindColumn(key(), source.shard_column);
  std::vector<std::size_t> texts;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < key().size(); ++i) {
    if (!key()[i].type.IsText() || i == shard_column_) continue;
    texts.push_back(i);
    names.push_back(key()[i].name);
  }
  if (texts.empty()) return;
  std::vector<Address> shards = ListShards(source.address);
  if (!shard_column_) shards.resize(1);
  Connection connection(shards.front());
  for (const Address& shard : shards) {
    const auto found = ReadCollations(connection, shard, source.selection, names);
    ColumnCollations columns(key().size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (!found[i]) continue;
      std::unique_ptr<Collation>& collation = collations_[*found[i]];
      if (!collation) collation = std::make_unique<Collation>(connection, *found[i]);
      columns[texts[i]] = collation.get();
    }
    if (&shard == &shards.front()) usual_ = columns;
    if (columns != usual_) unusual_shards_[ShardName(shard)] = columns;
  }
}

std::vector<Digest> CollatedKeys::Of(const Batch& keys) const {
  std::vector<Digest> digests = Under(usual_, keys);
  if (unusual_shards_.empty()) return digests;
  const ColumnView shards(key()[*shard_column_].type, *keys->column_data(*shard_column_));
  std::map<ColumnCollations, std::vector<Digest>> others;
  for (std::int64_t row = 0; row < keys->num_rows(); ++row) {
    const auto shard = unusual_shards_.find(shards.Bytes(row));
    if (shard == unusual_shards_.end()) continue;
    std::vector<Digest>& other = others[shard->second];
    if (other.empty()) other = Under(shard->second, keys);
    digests[row] = other[row];
  }
  return digests;
}

std::vector<Digest> CollatedKeys::Under(const ColumnCollations& collations,
                                        const Batch& keys) const {
  static const HiveType bytes{TypeKind::kBinary};
  std::vector<ColumnView> columns = ViewColumns(key(), *keys);
  arrow::ArrayDataVector sort_keys;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (collations[i] == nullptr) continue;
    std::vector<std::string_view> texts(keys->num_rows());
    for (std::int64_t row = 0; row < keys->num_rows(); ++row) {
      if (!columns[i].IsNull(row)) texts[row] = columns[i].Bytes(row);
    }
    ColumnBuilder builder(bytes);
    for (const std::string& sort_key : collations[i]->SortKeys(std::move(texts))) {
      if (columns[i].IsNull(builder.size())) {
        builder.AppendNull();
      } else {
        builder.AppendBytes(sort_key);
      }
    }
    columns[i] = ColumnView(bytes, *sort_keys.emplace_back(builder.Finish()));
  }
  return DigestRows(columns, keys->num_rows());
}

}  // namespace forage::mysql
