#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/followed_tables.h"

namespace forage::binlog {

// Does to the followed tables what the log's statements did to MySQL's.
class DdlFollower {
 public:
  // `announces` says whether the caller is to hear of a table that has appeared, given MySQL's name
  // and the caller's.
  using Announces = std::function<bool(const TableName& name, const std::string& table)>;

  DdlFollower(FollowedTables& tables, Announces announces)
      : tables_(tables), announces_(std::move(announces)) {}

  void Take(const Event& event, bool is_mariadb);

 private:
  using ShardOf = FollowedTables::ShardOf;

  void Follow(const Statement& statement);
  void Create(const Statement& statement);
  void AlterTable(const Statement& statement);
  void Rename(const std::vector<TableName>& names);
  void Truncate(const TableName& name);
  void DropDatabase(const std::string& database);

  void Appear(const TableName& name, const Statement* creation);
  void AddShard(Followed& table, const TableName& name, const Statement& creation);
  void Vanish(const TableName& name, const std::string& reason);
  void Replace(ShardOf target, AlteredTable altered, std::optional<std::int64_t> row_count);
  void Reload(const TableName& name, const std::string& reason);
  // Empty unless its table is active.
  ShardOf Active(const TableName& name) const;

  // These are in altered_cascades.cc.
  void AlterCascades(const TableName& name, const Alteration& alteration);
  void AddCascades(ShardOf child, const ForeignKey& key);
  void ReloadChildren(const TableName& parent, const std::string& reason);
  void ReloadMerged(const TableName& merge_table, const std::string& reason);

  // This is in logged_writes.cc.
  void Write(const Statement& statement, const QueryEvent::Session& session, std::uint32_t seconds);

  // These are in online_change.cc.
  ShardOf OriginalOf(const TableName& shadow) const;
  ShardOf OwnerOf(const TableName& shadow) const;
  void BeginShadow(const Statement& creation);
  void AlterShadow(const TableName& name, const Alteration& alteration);
  void NoteTrigger(const Statement& creation);
  void ForgetShadow(const TableName& name);
  bool SwapInShadow(ShardOf target, const TableName& name);

  FollowedTables& tables_;
  Announces announces_;
  bool is_from_gh_ost_ = false;  // The present statement has its comment.
};

}  // namespace forage::binlog
