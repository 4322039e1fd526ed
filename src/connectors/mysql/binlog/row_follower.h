#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/binlog/followed_tables.h"
#include "connectors/mysql/binlog/rows/rows_decoder.h"

namespace forage::binlog {

// Takes table maps and rows to the tables that they concern.
class RowFollower {
 public:
  RowFollower(FollowedTables& tables, ZoneSource zone) : tables_(tables), zone_(std::move(zone)) {}

  void TakeTableMap(std::string_view body);
  void TakeRows(const Event& event);
  void EndTransaction();

  std::vector<std::string> TakeNotes();

 private:
  // What a table's number stands for. The server sends the same map before each statement.
  struct Binding {
    std::string body;
    std::uint64_t index_number = 0;
    FollowedTables::ShardOf own;
    FollowedTables::ShardOf shadow_owner;
    std::vector<FollowedTables::Child> children;
    std::optional<TableMap> map;  // These two are made for the first rows that count.
    std::optional<RowsDecoder> decoder;

    const TableMap& Map() { return map ? *map : map.emplace(body); }
  };

  void Bind(Binding& binding);
  void Decode(Binding& binding, const RowsEvent& rows);
  void CountShadowRows(Binding& binding, const RowsEvent& rows);
  void FollowCascades(Binding& binding, const RowsEvent& rows);
  void CountZeroDates(Binding& binding);

  FollowedTables& tables_;
  ZoneSource zone_;
  std::unordered_map<std::uint64_t, Binding> bindings_;
  std::map<std::string, std::int64_t> zero_dates_;
};

}  // namespace forage::binlog
