#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/events/position.h"
#include "connectors/mysql/binlog/rows/pending_changes.h"
#include "connectors/mysql/binlog/stored_table.h"
#include "connectors/mysql/binlog/table_scope.h"

namespace forage::binlog {

struct Followed {
  StoredTable stored;
  LoggedTable logged;
  Position from;
  bool is_stopped = false;
  // A statement that began at this time may have changed it, through a trigger or a view.
  std::optional<std::uint32_t> suspect_since;

  bool has_new_shadow_rows = false;  // Its caller has not yet had their count to store.

  std::optional<PendingChanges> pending;
  std::size_t pending_bytes = 0;
  std::uint64_t last_transaction = 0;  // The number of the last one that had rows of it.
};

// The tables that one reader follows, and the events that wait for its caller.
class FollowedTables {
 public:
  struct ShardOf {
    Followed* table = nullptr;
    Shard* shard = nullptr;
  };
  struct Child {
    Followed* table = nullptr;
    Shard* shard = nullptr;
    Cascade* cascade = nullptr;
  };

  // `transactions` must outlive it, and says which transaction is being read.
  FollowedTables(TableScope scope, const Transactions& transactions)
      : scope_(std::move(scope)), transactions_(transactions) {}

  void Add(StoredTable table, Position from);
  // Call it after the last Add(). It ends the life of every ShardOf and Child.
  void Index();
  std::uint64_t index_number() const { return index_number_; }

  const TableScope& scope() const { return scope_; }
  const LoggedTransaction& transaction() const { return transactions_.current(); }
  std::deque<Followed>& all() { return tables_; }
  std::deque<LogEvent>& events() { return events_; }

  // Whether the present transaction counts for the table.
  bool IsActive(const Followed& table) const {
    return !table.is_stopped && !table.from.Includes(transaction());
  }
  // These four also give tables that are not active.
  Followed* Find(const std::string& name);
  ShardOf FindShard(const TableName& name) const;
  ShardOf OwnerOf(const TableName& shadow) const;
  std::vector<Child> ChildrenOf(const TableName& parent) const;

  // Where the present transaction's next rows of the table go. `bytes` is about their size.
  PendingChanges& BeginRows(Followed& table, std::size_t bytes);
  // Gives the caller the batches that are large enough.
  void EndRows(Followed& table);
  void EndTransaction(bool is_rolled_back);
  void FlushAll();
  // Before each boundary.
  void StoreShadowCounts();
  // Whether the caller should soon have the chance to commit.
  bool IsBoundaryDue() const;
  void NoteBoundary();

  // These come after the table's changes so far.
  void Emit(LogEvent::Kind kind, const std::string& table, std::string reason = "");
  void Truncate(Followed& table);
  void Reload(Followed& table, std::string reason, LogEvent::Kind kind = LogEvent::Kind::kReload);
  // Call it once `table.stored` has changed.
  void Redefine(Followed& table, std::vector<std::string> old_names,
                std::optional<std::int64_t> row_count = std::nullopt);
  // The same, where its columns are as they were.
  void Restate(Followed& table) { Redefine(table, ColumnNames(table.stored.columns)); }

 private:
  void Flush(Followed& table);

  const TableScope scope_;
  const Transactions& transactions_;
  std::deque<Followed> tables_;
  std::map<TableName, ShardOf> shards_;
  std::map<TableName, ShardOf> shadow_owners_;
  std::multimap<TableName, Child> children_;
  std::uint64_t index_number_ = 0;
  std::uint64_t transaction_number_ = 1;
  std::size_t pending_bytes_ = 0;
  std::size_t bytes_since_boundary_ = 0;
  bool has_news_ = false;  // An event other than changes has come since the last boundary.
  std::deque<LogEvent> events_;
};

}  // namespace forage::binlog
