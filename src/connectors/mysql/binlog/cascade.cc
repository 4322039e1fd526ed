#include "connectors/mysql/binlog/cascade.h"

#include <algorithm>

namespace forage::binlog {

Cascade Cascade::Of(const ForeignKey& key, const std::optional<TableDefinition>& parent) {
  Cascade cascade{.parent = key.parent,
                  .on_delete = key.deletes_on_delete || key.updates_on_delete,
                  .on_update = key.updates_on_update};
  if (!parent || !parent->unsupported.empty() || key.parent_columns.empty()) return cascade;
  std::vector<std::size_t> places;
  for (const std::string& column : key.parent_columns) {
    const std::optional<std::size_t> place = parent->Find(column);
    if (!place) return cascade;
    places.push_back(*place);
  }
  for (std::size_t i = 0; i <= std::ranges::max(places); ++i)
    cascade.leading_columns.push_back(parent->columns[i].name);
  cascade.places = std::move(places);
  return cascade;
}

bool Cascade::KeepsPlaces(const Alteration& alteration) const {
  using Kind = ColumnChange::Kind;
  const auto place_of = [&](const std::string& name) -> std::size_t {
    const auto is_it = [&](const std::string& each) { return IsSameColumnName(each, name); };
    return std::ranges::find_if(leading_columns, is_it) - leading_columns.begin();
  };
  const auto disturbs = [&](const ColumnChange& change) {
    if (change.after &&
        (change.after->empty() || place_of(*change.after) + 1 < leading_columns.size())) {
      return true;
    }
    if (change.kind == Kind::kSetDefault || place_of(change.old_name) == leading_columns.size())
      return false;
    return change.after || !IsSameColumnName(change.old_name, change.column.name);
  };
  return places.empty() || (alteration.unlogged.empty() && !alteration.added.primary_key &&
                            std::ranges::none_of(alteration.columns, disturbs));
}

}  // namespace forage::binlog
