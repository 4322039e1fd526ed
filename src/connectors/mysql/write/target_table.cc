#include "connectors/mysql/write/target_table.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace forage::mysql {
namespace {

const std::map<std::string, int> kIntegerBits = {
    {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};

const std::map<std::string, StoredKind> kStoredKinds = {
    {"bit", StoredKind::kBit},           {"year", StoredKind::kYear},
    {"decimal", StoredKind::kDecimal},   {"float", StoredKind::kFloat},
    {"double", StoredKind::kDouble},     {"date", StoredKind::kDate},
    {"datetime", StoredKind::kDateTime}, {"timestamp", StoredKind::kDateTime},
    {"time", StoredKind::kTime},         {"char", StoredKind::kChar},
    {"varchar", StoredKind::kText},      {"enum", StoredKind::kEnum},
    {"set", StoredKind::kSet},           {"json", StoredKind::kJson},
    {"binary", StoredKind::kBinary},     {"varbinary", StoredKind::kBytes},
    {"vector", StoredKind::kBytes},      {"geometry", StoredKind::kBytes}};

StoredKind KindOfType(const std::string& name) {
  if (kIntegerBits.contains(name)) return StoredKind::kInteger;
  if (kStoredKinds.contains(name)) return kStoredKinds.at(name);
  if (name.ends_with("text")) return StoredKind::kText;
  for (const char* ending : {"blob", "point", "linestring", "polygon", "collection"}) {
    if (name.ends_with(ending)) return StoredKind::kBytes;
  }
  return StoredKind::kOther;
}

// Of 'a','it''s','line\n'.
std::vector<std::string> ParseMembers(std::string_view list) {
  std::vector<std::string> members;
  for (std::size_t at = 0; at < list.size() && list[at] == '\''; at += 2) {
    std::string& member = members.emplace_back();
    for (++at; at + 1 < list.size() && (list[at] != '\'' || list[at + 1] == '\''); ++at) {
      const bool is_escape = list[at] == '\\';
      if (is_escape || list[at] == '\'') ++at;
      const std::size_t letter = is_escape ? std::string_view("0nr").find(list[at]) : 3;
      member += letter < 3 ? "\0\n\r"[letter] : list[at];
    }
  }
  return members;
}

TargetColumn ColumnOfRow(const std::vector<std::string>& row) {
  const std::string extra = ToLower(row[7]);
  const auto has = [&](std::string_view word) { return extra.find(word) != std::string::npos; };
  TargetColumn column{.name = row[0],
                      .type = row[1],
                      .characters_max = ParseInteger(row[2]).value_or(0),
                      .bytes_max = ParseInteger(row[3]).value_or(0),
                      .charset = row[4],
                      .collation = row[5],
                      .is_nullable = row[6] == "YES",
                      .is_auto_increment = has("auto_increment"),
                      .is_generated = has(" generated") || has("persistent"),
                      .is_invisible = has("invisible")};
  column.is_required =
      !column.is_nullable && row[8] == "1" && !column.is_auto_increment && !column.is_generated;
  ReadColumnType(column);
  return column;
}

void DescribeIndexes(Connection& connection, const std::string& table, TargetTable& target) {
  std::vector<UniqueKey> indexes;
  for (const auto& row : connection.Query("SHOW INDEX FROM " + QuoteName(table))) {
    if (indexes.empty() || indexes.back().name != row.at(2)) {
      indexes.push_back({.name = row[2]});
      target.indexed_columns.emplace_back();
      if (row[1] == "0") target.unique_keys.emplace_back();
    }
    UniqueKey& index = indexes.back();
    index.columns.push_back(row.at(4));
    if (row[4].empty() || !row.at(7).empty()) index.is_whole = false;
    if (row[1] == "0") target.unique_keys.back() = index;
    if (index.is_whole && row.at(10) == "BTREE") target.indexed_columns.back() = index.columns;
  }
  std::erase(target.indexed_columns, std::vector<std::string>());
}

}  // namespace

// Older servers compare these names in any letter case, even where tables' names have one.
std::string IsTargetTable(std::string_view prefix, const std::string& table) {
  return fmt::format(
      "({0}_SCHEMA = DATABASE() AND {0}_NAME = {1} AND (@@lower_case_table_names > 0 OR "
      "(HEX({0}_SCHEMA) = HEX(DATABASE()) AND HEX({0}_NAME) = HEX({1}))))",
      prefix, QuoteText(table));
}

std::optional<std::size_t> FindTargetColumn(const std::vector<TargetColumn>& columns,
                                            std::string_view name) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (EqualsIgnoreCase(columns[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> NamesOf(const std::vector<TargetColumn>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &TargetColumn::name);
  return names;
}

std::string QuoteNames(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), QuoteName);
  return Join(quoted, ", ");
}

void ReadColumnType(TargetColumn& column) {
  const std::string& type = column.type;
  const std::string name = type.substr(0, type.find_first_of("( "));
  const std::string inside = type[name.size()] == '(' ? type.substr(name.size() + 1) : "";
  column.kind = KindOfType(name);
  if (column.kind == StoredKind::kEnum || column.kind == StoredKind::kSet) {
    column.members = ParseMembers(inside);
    if (column.members.empty()) column.kind = StoredKind::kOther;
    return;
  }
  const std::vector<std::string> sizes = Split(inside.substr(0, inside.find(')')), ',');
  const auto size = [&](std::size_t i) {
    return static_cast<int>(i < sizes.size() ? ParseInteger(sizes[i]).value_or(0) : 0);
  };
  column.is_unsigned = column.kind == StoredKind::kBit || type.find(" unsigned") != type.npos;
  if (column.kind == StoredKind::kInteger) column.bits = kIntegerBits.at(name);
  if (column.kind == StoredKind::kBit) column.bits = size(0);
  if (column.kind == StoredKind::kDateTime || column.kind == StoredKind::kTime) {
    column.scale = size(0);
  } else if (sizes.size() == 2) {
    column.precision = size(0);
    column.scale = size(1);
  }
}

std::optional<TargetTable> DescribeTarget(Connection& connection, const std::string& table) {
  // Unlike information_schema, this tells a missing table from one that the user may not see.
  if (!connection.Try("SHOW COLUMNS FROM " + QuoteName(table))) {
    if (mysql_errno(connection.handle()) == ER_NO_SUCH_TABLE) return std::nullopt;
    connection.Fail();
  }
  const std::string of_table = IsTargetTable("TABLE", table);
  TargetTable target;
  for (const auto& row :
       connection.Query("SELECT ENGINE, TRANSACTIONS FROM information_schema.TABLES "
                        "JOIN information_schema.ENGINES USING (ENGINE) WHERE " +
                        of_table)) {
    target.engine = row[0];
    target.can_roll_back = row[1] == "YES";
  }
  for (const auto& row : connection.Query(fmt::format(
           "SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_MAXIMUM_LENGTH, CHARACTER_OCTET_LENGTH, "
           "CHARACTER_SET_NAME, COLLATION_NAME, IS_NULLABLE, EXTRA, COLUMN_DEFAULT IS NULL "
           "FROM information_schema.COLUMNS WHERE {} ORDER BY ORDINAL_POSITION",
           of_table))) {
    TargetColumn& column = target.columns.emplace_back(ColumnOfRow(row));
    column.misreads_doubles =
        column.kind == StoredKind::kJson &&
        connection.Query("SELECT CAST('0.9999999999999999' AS JSON)").at(0).at(0) !=
            "0.9999999999999999";
  }
  DescribeIndexes(connection, table, target);
  return target;
}

}  // namespace forage::mysql
