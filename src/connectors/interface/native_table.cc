#include "connectors/interface/native_table.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "types/column_lookup.h"

namespace forage {

const NativeColumn* NativeTable::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const NativeColumn& column) { return EqualsIgnoreCase(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

NativeTable NativeTable::For(const Schema& rows) const {
  NativeTable kept = *this;
  const ColumnLookup in_rows(rows);
  std::erase_if(kept.columns, [&](const NativeColumn& column) {
    const std::optional<std::size_t> index = in_rows.Find(column.name);
    return !index || rows[*index].type.ToString() != column.hive_type;
  });
  std::erase_if(kept.keys, [&](const NativeKey& key) {
    return !std::ranges::all_of(
        key.columns, [&](const std::string& name) { return kept.Find(name) != nullptr; });
  });
  return kept;
}

// Arrays keep the text short for a table of many columns.
std::string NativeTable::ToText() const {
  using nlohmann::json;
  json text = {dialect, json::array(), json::array()};
  for (const auto& [name, hive_type, type, collation, is_nullable] : columns)
    text[1].push_back({name, hive_type, type, collation, is_nullable});
  for (const auto& [name, kind, names, prefix_lengths] : keys)
    text[2].push_back({name, kind, names, prefix_lengths});
  return text.dump(-1, ' ', true, json::error_handler_t::replace);
}

NativeTable NativeTable::FromText(const std::string& text) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    NativeTable table;
    table.dialect = json.at(0);
    for (const nlohmann::json& each : json.at(1))
      table.columns.push_back({each.at(0), each.at(1), each.at(2), each.at(3), each.at(4)});
    for (const nlohmann::json& each : json.at(2)) {
      NativeKey& key =
          table.keys.emplace_back(NativeKey{each.at(0), each.at(1), each.at(2), each.at(3)});
      key.prefix_lengths.resize(key.columns.size());
    }
    return table;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace forage
