#include "connectors/mysql/binlog/row_follower.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage::binlog {
namespace {

constexpr std::size_t kBindingsMax = 10'000;  // A table gets a new number whenever it is opened.

// Without its advice, which is for a plain import.
std::string ReasonOf(const Error& error) {
  if (error.kind() != ErrorKind::kFailure) throw;
  const ErrorText& text = error.text();
  return text.place.empty() ? text.cause : fmt::format("in its {}, {}", text.place, text.cause);
}

}  // namespace

void RowFollower::TakeTableMap(std::string_view body) {
  Binding& binding = bindings_[PacketCursor(body).Take<std::uint64_t>() << 16 >> 16];
  if (binding.body == body) return;
  binding.body = body;
  Bind(binding);
}

void RowFollower::Bind(Binding& binding) {
  CountZeroDates(binding);
  binding.decoder.reset();
  binding.map.reset();
  const TableName name = TableMap::NameIn(binding.body);
  binding.index_number = tables_.index_number();
  binding.own = tables_.FindShard(name);
  binding.shadow_owner = tables_.OwnerOf(name);
  binding.children = tables_.ChildrenOf(name);
}

void RowFollower::TakeRows(const Event& event) {
  const RowsEvent rows(event);
  if (rows.rows.empty() && rows.column_count == 0) return;  // It only ends a statement.
  const auto found = bindings_.find(rows.table_id);
  if (found == bindings_.end()) FailMalformed();
  Binding& binding = found->second;
  if (binding.index_number != tables_.index_number()) Bind(binding);
  if (!binding.children.empty()) FollowCascades(binding, rows);
  if (binding.shadow_owner.table != nullptr) CountShadowRows(binding, rows);
  if (binding.own.table != nullptr && tables_.IsActive(*binding.own.table)) Decode(binding, rows);
}

void RowFollower::Decode(Binding& binding, const RowsEvent& rows) {
  Followed& table = *binding.own.table;
  const Shard& shard = *binding.own.shard;
  if (!shard.definition.unsupported.empty())
    return tables_.Reload(table, "its rows changed, and " + shard.definition.unsupported);
  try {
    if (!binding.decoder) {
      const bool names_shard = !table.stored.shard_column.empty();
      binding.decoder.emplace(binding.Map(), shard.definition, table.logged,
                              names_shard ? std::optional(shard.name.Text()) : std::nullopt, zone_);
    }
    binding.decoder->Decode(rows, tables_.BeginRows(table, rows.rows.size()));
  } catch (const Error& error) {
    return tables_.Reload(table, ReasonOf(error));
  }
  tables_.EndRows(table);
}

void RowFollower::CountShadowRows(Binding& binding, const RowsEvent& rows) {
  const auto [table, shard] = binding.shadow_owner;
  if (rows.kind == RowsEvent::Kind::kUpdate || !tables_.IsActive(*table)) return;
  try {
    const std::int64_t count = CountRows(binding.Map(), rows);
    shard->shadow->row_count += rows.kind == RowsEvent::Kind::kInsert ? count : -count;
    table->has_new_shadow_rows = true;
  } catch (const Error& error) {
    tables_.Reload(*table, ReasonOf(error));
  }
}

void RowFollower::FollowCascades(Binding& binding, const RowsEvent& rows) {
  const bool deletes = rows.kind == RowsEvent::Kind::kDelete;
  const bool hides_cascades =
      rows.kind != RowsEvent::Kind::kInsert &&
      (rows.flags & (RowsEvent::kSkipsForeignKeys | RowsEvent::kLogsCascades)) == 0;
  const auto changes_key = [&](const Cascade& cascade) {
    try {
      const TableMap& map = binding.Map();
      return cascade.places.empty() ||
             ChangesColumns(map, rows, cascade.places,
                            map.HiddenColumnsBefore(cascade.leading_columns.at(0)));
    } catch (const Error&) {
      return true;
    }
  };
  for (const auto& [table, shard, cascade] : binding.children) {
    if ((!hides_cascades && !cascade->is_merge) || !tables_.IsActive(*table)) continue;
    if (cascade->is_merge) {
      tables_.Reload(
          *table, "rows were written through the MERGE table " + Printable(cascade->parent.Text()));
    } else if (deletes ? cascade->on_delete : cascade->on_update && changes_key(*cascade)) {
      tables_.Reload(*table, fmt::format("{} in {} cascades to it through a foreign key",
                                         deletes ? "a delete" : "an update",
                                         Printable(cascade->parent.Text())));
    }
  }
}

void RowFollower::EndTransaction() {
  if (bindings_.size() < kBindingsMax) return;
  for (auto& [id, binding] : bindings_) CountZeroDates(binding);
  bindings_.clear();
}

void RowFollower::CountZeroDates(Binding& binding) {
  if (binding.decoder) binding.decoder->CountZeroDates(zero_dates_);
}

std::vector<std::string> RowFollower::TakeNotes() {
  for (auto& [id, binding] : bindings_) CountZeroDates(binding);
  std::vector<std::string> notes;
  for (const auto& [column, count] : std::exchange(zero_dates_, {}))
    notes.push_back(mysql::ZeroDatesNote(count, Printable(column)));
  return notes;
}

}  // namespace forage::binlog
