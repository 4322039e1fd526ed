#include <algorithm>

#include "connectors/mysql/binlog/ddl_follower.h"

// gh-ost and pt-online-schema-change create a shadow of a table, alter it, fill it and swap it in.
// Where the same ALTER of the table itself would need no reload, neither does that. A shadow about
// which there is any doubt is forgotten, so that the swap reloads the table.
namespace forage::binlog {
namespace {

bool MayRefuseRows(const TableDefinition& shadow, const Alteration& alteration) {
  // An old unique key may refuse rows too, under a column's new collation.
  const auto redefines_text = [](const ColumnChange& change) {
    return change.kind == ColumnChange::Kind::kRedefine && change.column.HasCharset();
  };
  return alteration.may_refuse_rows || !alteration.added.unique_keys.empty() ||
         (shadow.has_unique_text &&
          (alteration.converts_charset || std::ranges::any_of(alteration.columns, redefines_text)));
}

// The tools copy columns by name.
std::optional<AlteredTable> AlteredShadow(const TableDefinition& original,
                                          const AlteredTable& shadow, Alteration alteration) try {
  if (!alteration.added.cascades.empty()) return std::nullopt;
  alteration.is_strict = false;  // The shadow is still empty, and INSERT IGNORE will fill it.
  AlteredTable altered = Alter(shadow.definition, alteration);
  for (std::size_t i = 0; i < altered.old_names.size(); ++i) {
    std::string& old_name = altered.old_names[i];
    if (!old_name.empty()) old_name = shadow.old_names[*shadow.definition.Find(old_name)];
    const std::string& name = altered.definition.columns[i].name;
    if (old_name.empty() ? original.Find(name).has_value() : old_name != name) return std::nullopt;
    if (old_name.empty()) continue;
    // gh-ost replays an ENUM or a SET by its number.
    const std::vector<std::string>& members = original.columns[*original.Find(name)].members;
    if (std::ranges::mismatch(members, altered.definition.columns[i].members).in1 != members.end())
      return std::nullopt;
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
  const ShardOf found = tables_.OwnerOf(shadow);
  return found.table != nullptr && tables_.IsActive(*found.table) ? found : ShardOf();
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
  tables_.Restate(*table);
}

void DdlFollower::AlterShadow(const TableName& name, const Alteration& alteration) {
  const auto [table, shard] = OwnerOf(name);
  if (table == nullptr) return;
  auto altered = AlteredShadow(shard->definition, shard->shadow->table, alteration);
  if (!altered) return ForgetShadow(name);
  shard->shadow->may_refuse_rows |= MayRefuseRows(shard->shadow->table.definition, alteration);
  shard->shadow->table = std::move(*altered);
  tables_.Restate(*table);
}

void DdlFollower::NoteTrigger(const Statement& creation) {
  if (!creation.tables[0].table.starts_with("pt_osc_")) return;
  for (const TableName& name : creation.tables) {
    const auto [table, shard] = OwnerOf(name);
    if (table != nullptr && !std::exchange(shard->shadow->has_triggers, true))
      tables_.Restate(*table);
  }
}

void DdlFollower::ForgetShadow(const TableName& name) {
  const auto [table, shard] = OwnerOf(name);
  if (table == nullptr) return;
  shard->shadow.reset();
  tables_.Restate(*table);
}

bool DdlFollower::SwapInShadow(ShardOf target, const TableName& name) try {
  if (OwnerOf(name).shard != target.shard) return false;
  const Shadow& shadow = *target.shard->shadow;
  if (!is_from_gh_ost_ && !shadow.has_triggers) return false;
  // Rows are left out by a new constraint, and by pt-online-schema-change's --where. The caller
  // can tell from their number, unless it knows only that of all shards.
  const bool is_whole_table = target.table->stored.shards.size() == 1;
  if (!is_whole_table && (shadow.may_refuse_rows || !is_from_gh_ost_)) return false;
  Replace(target, shadow.table, is_whole_table ? std::optional(shadow.row_count) : std::nullopt);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace forage::binlog
