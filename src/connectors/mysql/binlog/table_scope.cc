#include "connectors/mysql/binlog/table_scope.h"

#include <set>

#include "connectors/mysql/shards.h"

namespace forage::binlog {

TableName TableScope::Folded(TableName name) const {
  if (lower_case_table_names == 0) return name;
  return {mysql::FoldName(name.database), mysql::FoldName(name.table)};
}

std::optional<std::string> TableScope::TableOf(const TableName& name) const {
  static const std::set<std::string> system_databases = {"mysql", "sys", "performance_schema"};
  const bool ignores_case = lower_case_table_names != 0;
  if ((address.database_pattern && system_databases.contains(name.database)) ||
      !mysql::MatchesName(address.database_pattern, address.database, name.database,
                          ignores_case) ||
      !mysql::MatchesName(address.table_pattern, address.table, name.table, ignores_case)) {
    return std::nullopt;
  }
  if (!address.table.empty()) return address.table;
  return lower_case_table_names == 1 ? mysql::FoldName(name.table) : name.table;
}

std::optional<WorkingTable> WorkingTable::Of(const std::string& name) {
  constexpr std::size_t kSuffixBytes = 4;
  constexpr std::size_t kTimeDigits = 14;
  if (name.size() <= kSuffixBytes + 1 || name[0] != '_') return std::nullopt;
  std::string stem = name.substr(0, name.size() - kSuffixBytes);
  const std::string suffix = name.substr(stem.size());
  WorkingTable table{.is_shadow = suffix == "_gho" || suffix == "_new",
                     .is_certain = suffix == "_gho" || suffix == "_ghc" || suffix == "_ghk"};
  if (!table.is_shadow && !table.is_certain && suffix != "_del" && suffix != "_old")
    return std::nullopt;
  // gh-ost may put the time in the old table's name.
  const std::size_t last_other = stem.find_last_not_of("0123456789");
  if (suffix == "_del" && stem.size() - last_other == kTimeDigits + 1) stem.resize(last_other);
  // pt-online-schema-change adds underscores until the name is free.
  for (std::size_t i = 0; i < stem.size() && stem[i] == '_'; ++i)
    table.originals.push_back(stem.substr(i + 1));
  return table;
}

}  // namespace forage::binlog
