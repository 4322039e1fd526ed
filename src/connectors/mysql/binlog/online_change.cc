#include <algorithm>

#include "connectors/mysql/binlog/ddl_follower.h"

// gh-ost and pt-online-schema-change create a shadow of a table, alter it, fill it and swap it in.
// Where the same ALTER of the table itself would need no reload, neither does that. A shadow about
// which there is any doubt is forgotten, so that the swap reloads the table.
namespace forage::binlog {
namespace {

// The tools copy columns by name, and leave out the rows that a new unique key refuses.
std::optional<AlteredTable> AlteredShadow(const TableDefinition& original,
                                          const AlteredTable& shadow,
                                          const Alteration& alteration) try {
  if (!alteration.added.unique_keys.empty()) return std::nullopt;
  // So may an old one, under a column's new collation.
  const auto redefines_text = [](const ColumnChange& change) {
    return change.kind == ColumnChange::Kind::kRedefine && change.column.HasCharset();
  };
  if (shadow.definition.has_unique_text &&
      (alteration.converts_charset || std::ranges::any_of(alteration.columns, redefines_text))) {
    return std::nullopt;
  }
  AlteredTable altered = Alter(shadow.definition, alteration);
  for (std::size_t i = 0; i < altered.old_names.size(); ++i) {
    std::string& old_name = altered.old_names[i];
    if (!old_name.empty()) old_name = shadow.old_names[*shadow.definition.Find(old_name)];
    const std::string& name = altered.definition.columns[i].name;
    if (old_name.empty() ? original.Find(name).has_value() : old_name != name) return std::nullopt;
  }
  return altered;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

DdlFollower::ShardOf DdlFollower::OriginalOf(const TableName& shadow) const {
  const std::optional<WorkingTable> working = WorkingTable::Of(shadow.table);
  if (!working || !working->is_shadow) return {};
  for (const std::string& name : working->originals) {
    if (const ShardOf found = Active({shadow.database, name}); found.table != nullptr) return found;
  }
  return {};
}

DdlFollower::ShardOf DdlFollower::OwnerOf(const TableName& shadow) const {
  const ShardOf found = OriginalOf(shadow);
  const TableScope& scope = tables_.scope();
  const bool owns = found.table != nullptr && found.shard->shadow &&
                    scope.Folded(found.shard->shadow->name) == scope.Folded(shadow);
  return owns ? found : ShardOf();
}

void DdlFollower::BeginShadow(const Statement& creation) {
  const TableName& name = creation.tables[0];
  ForgetShadow(name);
  const auto [table, shard] = OriginalOf(name);
  if (table == nullptr || creation.is_conditional) return;
  const bool is_alike =
      creation.model
          ? Active(*creation.model).shard == shard
          : creation.definition && HoldsSameValues(*creation.definition, shard->definition);
  if (!is_alike) return;
  shard->shadow = {name, {shard->definition}};
  for (const ColumnDefinition& column : shard->definition.columns)
    shard->shadow->table.old_names.push_back(column.name);
  Restate(*table);
}

void DdlFollower::AlterShadow(const TableName& name, const Alteration& alteration) {
  const auto [table, shard] = OwnerOf(name);
  if (table == nullptr) return;
  auto altered = AlteredShadow(shard->definition, shard->shadow->table, alteration);
  if (!altered) return ForgetShadow(name);
  shard->shadow->table = std::move(*altered);
  Restate(*table);
}

void DdlFollower::NoteTrigger(const Statement& creation) {
  if (!creation.tables[0].table.starts_with("pt_osc_")) return;
  for (const TableName& name : creation.tables) {
    const auto [table, shard] = OwnerOf(name);
    if (table != nullptr && !std::exchange(shard->shadow->has_triggers, true)) Restate(*table);
  }
}

void DdlFollower::ForgetShadow(const TableName& name) {
  const auto [table, shard] = OwnerOf(name);
  if (table == nullptr) return;
  shard->shadow.reset();
  Restate(*table);
}

bool DdlFollower::SwapInShadow(ShardOf target, const TableName& name) try {
  if (OwnerOf(name).shard != target.shard) return false;
  if (!is_from_gh_ost_ && !target.shard->shadow->has_triggers) return false;
  Replace(target, target.shard->shadow->table);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace forage::binlog
