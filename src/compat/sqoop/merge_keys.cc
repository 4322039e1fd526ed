#include "compat/sqoop/merge_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "connectors/mysql/collation.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::sqoop {
namespace {

std::string IgnoresCaseProperty(const std::string& key) { return "ignores.case." + ToLower(key); }
std::string IgnoresSpacesProperty(const std::string& key) {
  return "ignores.spaces." + ToLower(key);
}

// Null for a column that holds bytes.
std::shared_ptr<mysql::Collation> CollationOf(mysql::JdbcSession& session,
                                              const mysql::Address& table,
                                              const mysql::Selection& selection,
                                              const std::string& column) {
  const auto name = ReadCollations(session.connection(), table, selection, {column}).at(0);
  return name ? std::make_shared<mysql::Collation>(session.connection(), *name) : nullptr;
}

template <typename Change>
KeyComparison ComparingAfter(Change change) {
  return {.weigh = [change](std::vector<std::string> keys) {
    std::ranges::for_each(keys, change);
    return keys;
  }};
}

// An ALTER may have turned 1.5 into 1.50, or a date into its midnight.
void DropFinalZeros(std::string& key) {
  constexpr std::string_view kMidnight = " 00:00:00";
  if (key.find('.') != std::string::npos) key = WithoutTrailingZeros(std::move(key));
  if (key.ends_with(kMidnight)) key.resize(key.size() - kMidnight.size());
}

}  // namespace

KeyComparison SourceKeyComparison(mysql::JdbcSession& session, const mysql::Address& table,
                                  const std::string& query, const mysql::JdbcColumn& key) {
  if (key.IsTime() || key.type.kind == TypeKind::kDecimal) return ComparingAfter(DropFinalZeros);
  const mysql::Selection all_rows{.query = query};
  const auto collation = key.IsString() ? CollationOf(session, table, all_rows, key.name) : nullptr;
  if (!collation) return {};
  const auto weigh = [collation](const std::vector<std::string>& keys) {
    return collation->SortKeys({keys.begin(), keys.end()});
  };
  // Without a unique index, the source may hold both 'a' and 'A'.
  const auto is_separate_row = [&session, select = SelectFrom(table, all_rows, "1"),
                                name = QuoteName(key.name)](const std::string& text) {
    return !session
                .Query(fmt::format(
                    "{0} AND {1} = {2} AND HEX(CONVERT({1} USING utf8mb4)) = HEX({2}) LIMIT 1",
                    select, name, mysql::QuoteText(text)))
                .empty();
  };
  return {weigh, is_separate_row};
}

void RecordKeyRules(mysql::JdbcSession& session, const std::string& table,
                    const mysql::JdbcColumns& columns, Arguments& saved) {
  mysql::Address address = session.connection().address();
  address.table = table;
  for (const mysql::Index& index : ListIndexes(session.connection(), address)) {
    const std::string& name = index.parts.at(0).column;
    const bool is_string = std::ranges::any_of(columns, [&](const mysql::JdbcColumn& column) {
      return column.IsString() && EqualsIgnoreCase(column.name, name);
    });
    if (!index.is_unique || index.parts.size() != 1 || !is_string) continue;
    const auto collation = CollationOf(session, address, {}, name);
    if (!collation) continue;
    // A Turkish collation tells I from i.
    const std::vector<std::string> weights = collation->SortKeys({"ai", "AI", "ai "});
    if (weights[0] == weights[1]) saved.properties[IgnoresCaseProperty(name)] = "true";
    if (weights[0] == weights[2]) saved.properties[IgnoresSpacesProperty(name)] = "true";
  }
}

KeyComparison RecordedKeyComparison(const Arguments& saved, const std::string& key) {
  const bool ignores_case = saved.properties.contains(IgnoresCaseProperty(key));
  const bool ignores_spaces = saved.properties.contains(IgnoresSpacesProperty(key));
  if (!ignores_case && !ignores_spaces) return {};
  return ComparingAfter([=](std::string& text) {
    if (ignores_case) text = ToLower(text);
    if (ignores_spaces) text.erase(text.find_last_not_of(' ') + 1);
  });
}

}  // namespace forage::sqoop
