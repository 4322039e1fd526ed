#include "connectors/mysql/binlog/followed_tables.h"

#include <fmt/format.h>

namespace forage::binlog {
namespace {

constexpr std::size_t kTableBatchBytes = 2 << 20;
constexpr std::size_t kAllBatchesBytes = 16 << 20;

}  // namespace

void FollowedTables::Add(StoredTable table, Position from) {
  Followed& added = tables_.emplace_back();
  added.logged = {table.name, table.columns, table.key};
  added.stored = std::move(table);
  added.from = std::move(from);
}

void FollowedTables::Index() {
  ++index_number_;
  shards_.clear();
  shadow_owners_.clear();
  children_.clear();
  for (Followed& table : tables_) {
    for (Shard& shard : table.stored.shards) {
      shards_[scope_.Folded(shard.name)] = {&table, &shard};
      if (shard.shadow) shadow_owners_[scope_.Folded(shard.shadow->name)] = {&table, &shard};
      for (Cascade& cascade : shard.cascades)
        children_.emplace(scope_.Folded(cascade.parent), Child{&table, &shard, &cascade});
    }
  }
}

Followed* FollowedTables::Find(const std::string& name) {
  const TableName wanted = scope_.Folded({"", name});
  for (Followed& table : tables_) {
    if (scope_.Folded({"", table.stored.name}) == wanted) return &table;
  }
  return nullptr;
}

FollowedTables::ShardOf FollowedTables::FindShard(const TableName& name) const {
  const auto found = shards_.find(scope_.Folded(name));
  return found == shards_.end() ? ShardOf() : found->second;
}

FollowedTables::ShardOf FollowedTables::OwnerOf(const TableName& shadow) const {
  const auto found = shadow_owners_.find(scope_.Folded(shadow));
  return found == shadow_owners_.end() ? ShardOf() : found->second;
}

std::vector<FollowedTables::Child> FollowedTables::ChildrenOf(const TableName& parent) const {
  std::vector<Child> children;
  for (auto [at, end] = children_.equal_range(scope_.Folded(parent)); at != end; ++at)
    children.push_back(at->second);
  return children;
}

PendingChanges& FollowedTables::BeginRows(Followed& table, std::size_t bytes) {
  if (!table.pending || table.last_transaction != transaction_number_) {
    if (!table.pending) table.pending.emplace(table.logged.columns);
    const LoggedTransaction& current = transaction();
    table.pending->BeginSpan(
        current.commit_micros,
        current.gtid.source.empty()
            ? transactions_.stream().file() + ':' + fmt::format_int(current.begin.offset).c_str()
            : current.gtid.Text());
    table.last_transaction = transaction_number_;
  }
  table.pending_bytes += bytes;
  pending_bytes_ += bytes;
  bytes_since_boundary_ += bytes;
  return *table.pending;
}

void FollowedTables::EndRows(Followed& table) {
  // A NULL takes one bit in the log, and up to 16 bytes in a batch.
  const std::size_t values = table.pending->rows() * table.logged.columns.size();
  if (table.pending_bytes >= kTableBatchBytes || 8 * values >= kTableBatchBytes) Flush(table);
  if (pending_bytes_ >= kAllBatchesBytes) FlushAll();
}

void FollowedTables::EndTransaction(bool is_rolled_back) {
  if (is_rolled_back) {
    for (Followed& table : tables_) {
      if (table.last_transaction == transaction_number_)
        Reload(table, "a transaction was rolled back after its rows were logged");
    }
  }
  ++transaction_number_;
}

void FollowedTables::Flush(Followed& table) {
  if (!table.pending) return;
  pending_bytes_ -= std::exchange(table.pending_bytes, 0);
  try {
    LogEvent event{LogEvent::Kind::kChanges, table.logged.name, table.pending->Finish()};
    table.pending.reset();
    if (!event.changes.kinds.empty()) events_.push_back(std::move(event));
  } catch (const Error& error) {
    table.pending.reset();
    Reload(table, error.what());
  }
}

void FollowedTables::FlushAll() {
  for (Followed& table : tables_) Flush(table);
}

void FollowedTables::StoreShadowCounts() {
  for (Followed& table : tables_) {
    if (table.has_new_shadow_rows) Restate(table);
  }
}

bool FollowedTables::IsBoundaryDue() const {
  return has_news_ || bytes_since_boundary_ >= kAllBatchesBytes;
}

void FollowedTables::NoteBoundary() {
  has_news_ = false;
  bytes_since_boundary_ = 0;
}

void FollowedTables::Emit(LogEvent::Kind kind, const std::string& table, std::string reason) {
  events_.push_back({.kind = kind, .table = table, .reason = std::move(reason)});
  has_news_ = true;
}

void FollowedTables::Truncate(Followed& table) {
  Flush(table);
  if (!table.is_stopped) Emit(LogEvent::Kind::kTruncated, table.logged.name);
}

void FollowedTables::Reload(Followed& table, std::string reason, LogEvent::Kind kind) {
  if (table.pending && table.last_transaction == transaction_number_) table.pending->DropLastSpan();
  Flush(table);
  if (!std::exchange(table.is_stopped, true)) Emit(kind, table.logged.name, std::move(reason));
}

void FollowedTables::Redefine(Followed& table, std::vector<std::string> old_names,
                              std::optional<std::int64_t> row_count) {
  table.has_new_shadow_rows = false;
  Flush(table);
  Index();
  if (table.is_stopped) return;
  Emit(LogEvent::Kind::kAltered, table.logged.name);
  events_.back().definition = table.stored.Logged();
  events_.back().old_names = std::move(old_names);
  events_.back().row_count = row_count;
  table.logged = {table.stored.name, table.stored.columns, table.stored.key};
}

}  // namespace forage::binlog
