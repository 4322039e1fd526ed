#include <algorithm>

#include "connectors/mysql/binlog/ddl_follower.h"

// How DDL changes the ways in which other tables reach a followed one. A cascade too many costs at
// most one reload, which reads them all anew.
namespace forage::binlog {

void DdlFollower::AlterCascades(const TableName& name, const Alteration& alteration) {
  std::vector<ShardOf> reached = {Active(name)};
  for (const auto& [table, shard, cascade] : tables_.ChildrenOf(name)) {
    if (!tables_.IsActive(*table)) continue;
    reached.push_back({table, shard});
    if (cascade->KeepsPlaces(alteration)) continue;
    cascade->places.clear();
    cascade->leading_columns.clear();
    tables_.Restate(*table);
  }
  for (const ShardOf& child : reached) {
    for (const ForeignKey& key : alteration.added.cascades) {
      if (child.table != nullptr && tables_.IsActive(*child.table)) AddCascades(child, key);
    }
  }
}

// Only of a followed parent do we know the columns and the cascades at this point of the log.
void DdlFollower::AddCascades(ShardOf child, const ForeignKey& key) {
  const Shard* parent = Active(key.parent).shard;
  if (parent == nullptr) return tables_.Reload(*child.table, "a new foreign key cascades to it");
  std::vector<Cascade> added = parent->cascades;
  added.push_back(Cascade::Of(key, parent->definition));
  std::vector<Cascade>& cascades = child.shard->cascades;
  for (Cascade& cascade : added) {
    if (std::ranges::count(cascades, cascade) == 0) cascades.push_back(std::move(cascade));
  }
  tables_.Restate(*child.table);
}

void DdlFollower::ReloadChildren(const TableName& parent, const std::string& reason) {
  for (const FollowedTables::Child& child : tables_.ChildrenOf(parent)) {
    if (tables_.IsActive(*child.table)) tables_.Reload(*child.table, reason);
  }
}

void DdlFollower::ReloadMerged(const TableName& merge_table, const std::string& reason) {
  for (const auto& [table, shard, cascade] : tables_.ChildrenOf(merge_table)) {
    if (cascade->is_merge && tables_.IsActive(*table)) tables_.Reload(*table, reason);
  }
}

}  // namespace forage::binlog
