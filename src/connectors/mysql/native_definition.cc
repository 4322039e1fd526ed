#include "connectors/mysql/native_definition.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/table_facts.h"
#include "types/column_lookup.h"

namespace forage::mysql {

NativeTable ReadNativeTable(Connection& connection, const Address& table, const Schema& rows) {
  NativeTable native;
  native.dialect = kDialect;
  native.is_enforced = true;
  const ColumnLookup in_rows(rows);
  for (NamedRow& row : QueryNamedRows(connection, "SHOW FULL COLUMNS FROM " + QuoteTable(table))) {
    const std::optional<std::size_t> index = in_rows.Find(row["Field"]);
    if (!index) continue;
    native.columns.push_back({row["Field"], rows[*index].type.ToString(), row["Type"],
                              row["Collation"], row["Null"] != "NO"});
  }
  for (const Index& index : ListIndexes(connection, table)) {
    if (!index.is_unique && !index.reads_ranges) continue;  // Full-text and spatial ones.
    NativeKey& key = native.keys.emplace_back();
    key.name = index.name;
    if (index.is_unique)
      key.kind = index.name == "PRIMARY" ? NativeKey::Kind::kPrimary : NativeKey::Kind::kUnique;
    for (const IndexPart& part : index.parts) {
      key.columns.push_back(part.column);
      key.prefix_lengths.push_back(part.prefix_length);
    }
  }
  return native.For(rows);
}

void SpanShards(NativeTable& table, const std::string& shard_column) {
  // Only the first shard has been looked at, and the others may be wider.
  table.is_enforced = false;
  // A database's name and a table's have up to 64 characters each.
  if (!shard_column.empty())
    table.columns.push_back({shard_column, "string", "varchar(129)", "utf8mb4_bin", false});
  for (NativeKey& key : table.keys) {
    if (key.kind == NativeKey::Kind::kIndex) continue;
    if (shard_column.empty()) {
      key.kind = NativeKey::Kind::kIndex;
    } else {
      key.columns.push_back(shard_column);
      key.prefix_lengths.push_back(0);
    }
  }
}

}  // namespace forage::mysql
