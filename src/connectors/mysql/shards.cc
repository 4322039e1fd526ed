#include "connectors/mysql/shards.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>

#include "base/text.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kShardsNamedMax = 5;

// Picks at least the matching rows of information_schema, whose collation may let in more.
std::string MayMatch(const Address& address) {
  const auto compare = [](const std::optional<NamePattern>& pattern, const std::string& name) {
    return pattern ? "LIKE " + QuotePlainText(pattern->LikeText()) : "= " + QuotePlainText(name);
  };
  std::string sql = "TABLE_SCHEMA " + compare(address.database_pattern, address.database);
  if (address.database_pattern) {
    sql += " AND TABLE_SCHEMA NOT IN ('mysql', 'information_schema', 'performance_schema', 'sys')";
  }
  if (!address.table.empty()) {
    sql += " AND TABLE_NAME " + compare(address.table_pattern, address.table);
  }
  return sql;
}

std::string SomeNames(std::vector<std::string> names) {
  const auto more = std::ssize(names) - static_cast<std::int64_t>(kShardsNamedMax);
  if (more <= 0) return Printable(Join(names, ", "));
  names.resize(kShardsNamedMax);
  return fmt::format("{} and {} more", Printable(Join(names, ", ")), WithThousands(more));
}

// Shards whose columns MySQL defines alike.
struct ShardGroup {
  std::vector<std::size_t> members;
  std::shared_ptr<const ColumnPlan> plan;
};

// One query, where asking each of thousands of shards would take minutes over a slow network.
std::vector<ShardGroup> GroupByDefinition(Connection& connection, const Address& address,
                                          const std::vector<ListedTable>& shards) {
  std::map<std::pair<std::string, std::string>, std::string> checksums;
  for (const auto& row : connection.Query(
           "SELECT TABLE_SCHEMA, TABLE_NAME, SUM(CRC32(CONCAT_WS(' ', ORDINAL_POSITION, "
           "HEX(COLUMN_NAME), HEX(COLUMN_TYPE), HEX(CHARACTER_SET_NAME)))) "
           "FROM information_schema.COLUMNS WHERE " +
           MayMatch(address) + " GROUP BY TABLE_SCHEMA, TABLE_NAME")) {
    checksums[{row[0], row[1]}] = row[2];
  }
  std::vector<ShardGroup> groups;
  std::map<std::string, std::size_t> group_numbers;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Address& shard = shards[i].address;
    const auto checksum = checksums.find({shard.database, shard.table});
    const auto [entry, is_new] = group_numbers.try_emplace(
        checksum == checksums.end() ? QuoteTable(shard) : checksum->second, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].members.push_back(i);
  }
  return groups;
}

// Empty if only the order differs.
std::string FirstDifference(const Schema& odd, const Schema& usual) {
  for (const Column& column : usual) {
    const auto index = FindColumn(odd, column.name);
    if (!index) return "it lacks the column " + Quoted(column.name);
    if (odd[*index].type == column.type) continue;
    return fmt::format("its column {} is {}, not {}", Quoted(column.name),
                       odd[*index].type.ToString(), column.type.ToString());
  }
  for (const Column& column : odd) {
    if (!FindColumn(usual, column.name)) return "it has one more column, " + Quoted(column.name);
  }
  return "";
}

}  // namespace

Address WithoutWildcards(Address address) {
  if (address.database_pattern) address.database.clear();
  address.database_pattern.reset();
  address.table_pattern.reset();
  return address;
}

bool MatchesName(const std::optional<NamePattern>& pattern, const std::string& wanted,
                 const std::string& name, bool ignores_case) {
  if (pattern) return pattern->Matches(name, ignores_case);
  return wanted.empty() || (ignores_case ? FoldName(wanted) == FoldName(name) : wanted == name);
}

std::string FoldName(std::string_view name) {
  std::string folded;
  while (!name.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data()),
                                       std::ssize(name), &code);
    if (size <= 0) return folded += name;
    std::array<utf8proc_uint8_t, 4> bytes = {};
    folded.append(bytes.begin(),
                  bytes.begin() + utf8proc_encode_char(utf8proc_tolower(code), bytes.data()));
    name.remove_prefix(size);
  }
  return folded;
}

std::vector<ListedTable> ListMatches(Connection& connection, const Address& address) {
  const bool ignores_case = connection.Query("SELECT @@lower_case_table_names").at(0).at(0) != "0";
  const auto matches = [&](const std::optional<NamePattern>& pattern, const std::string& wanted,
                           const std::string& name) {
    return (ignores_case && !pattern) || MatchesName(pattern, wanted, name, ignores_case);
  };
  std::vector<ListedTable> tables;
  for (const auto& row : connection.Query(
           fmt::format("SELECT {}, TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE "
                       "{} AND TABLE_TYPE <> 'SEQUENCE'",
                       kTableFactColumns, MayMatch(address)))) {
    ListedTable table{connection.address(), TableFacts::FromRow(row)};
    table.address.database = row[row.size() - 2];
    table.address.table = row.back();
    if (matches(address.database_pattern, address.database, table.address.database) &&
        matches(address.table_pattern, address.table, table.address.table)) {
      tables.push_back(std::move(table));
    }
  }
  std::ranges::sort(tables, {}, [](const ListedTable& table) {
    return std::tie(table.address.database, table.address.table);
  });
  return tables;
}

std::vector<ListedTable> MatchTables(const Address& address) {
  Connection connection(WithoutWildcards(address));
  std::vector<ListedTable> tables = ListMatches(connection, address);
  if (tables.empty()) {
    throw Error({.place = address.ToString(),
                 .cause = "no table matches",
                 .fix = "check the names and their letter case, and that the user may SELECT from "
                        "the tables"});
  }
  return tables;
}

std::vector<ListedTable> FindShards(const Address& address, std::vector<std::string>& notes) {
  std::vector<ListedTable> shards = MatchTables(address);
  if (std::ranges::all_of(shards, &ListedTable::IsDerived)) return shards;
  std::vector<std::string> views;
  for (const ListedTable& shard : shards) {
    if (shard.IsDerived()) views.push_back(ShardName(shard.address));
  }
  if (views.empty()) return shards;
  notes.push_back(fmt::format("Left out {}: views and MERGE tables are not read as shards.",
                              SomeNames(std::move(views))));
  std::erase_if(shards, std::mem_fn(&ListedTable::IsDerived));
  return shards;
}

std::vector<std::shared_ptr<const ColumnPlan>> PlanShards(Connection& connection,
                                                          const Address& address,
                                                          const std::vector<ListedTable>& shards,
                                                          const std::vector<std::string>& columns,
                                                          std::vector<std::string>& notes) {
  std::vector<ShardGroup> groups = GroupByDefinition(connection, address, shards);
  std::ranges::stable_sort(groups, std::greater(),
                           [](const ShardGroup& group) { return group.members.size(); });
  const auto first_of = [&](const ShardGroup& group) -> const Address& {
    return shards[group.members[0]].address;
  };
  const auto plan = [&](const ShardGroup& group, const std::vector<std::string>& names) {
    return std::make_shared<const ColumnPlan>(PlanColumns(connection, first_of(group), names));
  };
  for (ShardGroup& group : groups) group.plan = plan(group, columns);
  const Schema& usual = groups[0].plan->columns;
  const std::string usual_name = Printable(ShardName(first_of(groups[0])));

  std::vector<std::shared_ptr<const ColumnPlan>> plans(shards.size());
  std::vector<std::string> unfit;
  std::vector<std::string> unlike;
  std::string first_difference;
  for (ShardGroup& group : groups) {
    const bool is_usual = &group == groups.data();
    const std::string difference = FirstDifference(group.plan->columns, usual);
    if (first_difference.empty()) first_difference = difference;
    if (!is_usual && difference.empty()) group.plan = plan(group, ColumnNames(usual));
    for (const std::size_t member : group.members) {
      plans[member] = group.plan;
      if (is_usual) continue;
      (difference.empty() ? unlike : unfit).push_back(ShardName(shards[member].address));
    }
  }
  if (!unfit.empty()) {
    const std::string also =
        unfit.size() == 1
            ? ""
            : " (also differing: " + SomeNames({unfit.begin() + 1, unfit.end()}) + ')';
    throw Error(
        {.place = "shard " + Printable(unfit[0]),
         .cause = fmt::format("it differs from {}: {}{}", usual_name, first_difference, also),
         .fix = "make the shards alike, or choose the columns they share with --columns"});
  }
  if (!unlike.empty() && columns.empty()) {
    notes.push_back(fmt::format("Defined otherwise than {}, but with the same Hive columns: {}.",
                                usual_name, SomeNames(std::move(unlike))));
  }
  return plans;
}

}  // namespace forage::mysql
