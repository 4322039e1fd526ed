#include "connectors/mysql/write/foreign_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "connectors/mysql/write/target_table.h"

namespace forage::mysql {
namespace {

// More orphaned keys than this are not compared with those that were there before.
constexpr std::size_t kOrphansMax = 100'000;

}  // namespace

ForeignKeys::ForeignKeys(Connection& connection, bool with_children) : connection_(connection) {
  const std::string outgoing = IsTargetTable("TABLE", connection.address().table);
  const std::string incoming = IsTargetTable("REFERENCED_TABLE", connection.address().table);
  std::map<std::vector<std::string>, Connection::Rows> by_name;
  for (const auto& row : connection.Query(fmt::format(
           "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, "
           "REFERENCED_TABLE_SCHEMA, "
           "REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME, {}, {} "
           "FROM information_schema.KEY_COLUMN_USAGE "
           "WHERE REFERENCED_TABLE_NAME IS NOT NULL AND ({}) ORDER BY ORDINAL_POSITION",
           incoming, outgoing, with_children ? Join({incoming, outgoing}, " OR ") : outgoing))) {
    by_name[{row[0], row[1], row[2]}].push_back(row);
  }
  for (const auto& entry : by_name) {
    Link link = LinkOf(entry.second);
    const bool is_readable = connection.Try(link.orphans_sql + " LIMIT 0");
    if (!is_readable && link.is_incoming) unreadable_child_ = link.child;
    if (is_readable) links_.push_back(std::move(link));
    has_unreadable_ |= !is_readable;
  }
}

ForeignKeys::Link ForeignKeys::LinkOf(const Connection::Rows& columns) {
  const std::vector<std::string>& first = columns.front();
  Link link{.name = first[2],
            .child = first[0] + '.' + first[1],
            .is_incoming = first[7] == "1",
            .is_outgoing = first[8] == "1"};
  std::string present;
  std::vector<std::string> equal;
  for (const auto& column : columns) {
    link.columns.push_back(column[3]);
    present += fmt::format("c.{} IS NOT NULL AND ", QuoteName(column[3]));
    equal.push_back(fmt::format("p.{} = c.{}", QuoteName(column[6]), QuoteName(column[3])));
  }
  // Without the hint, OceanBase concludes from the foreign key that there can be no orphan. Other
  // servers ignore it.
  link.orphans_sql = fmt::format(
      "SELECT /*+ NO_REWRITE */ DISTINCT {} FROM {}.{} AS c "
      "WHERE {}NOT EXISTS (SELECT 1 FROM {}.{} AS p WHERE {})",
      QuoteNames(link.columns), QuoteName(first[0]), QuoteName(first[1]), present,
      QuoteName(first[4]), QuoteName(first[5]), Join(equal, " AND "));
  return link;
}

bool ForeignKeys::RefersToItself() const {
  return !has_unreadable_ && std::ranges::any_of(links_, [](const Link& link) {
    return link.is_incoming && link.is_outgoing;
  });
}

void ForeignKeys::CheckChildren() const {
  for (const Link& link : links_) {
    if (link.is_incoming) Check(link);
  }
}

void ForeignKeys::CheckParents() const {
  for (const Link& link : links_) {
    if (link.is_outgoing) Check(link);
  }
}

void ForeignKeys::Check(const Link& link) const {
  const std::string sql = fmt::format("{} LIMIT {}", link.orphans_sql, kOrphansMax);
  const Connection::Rows orphans = connection_.Query(sql);
  if (orphans.empty()) return;
  // Another session sees the table as it was. Rows that had no parent then are not our doing.
  const Connection::Rows before = Connection(connection_.address(), Access::kWrite).Query(sql);
  const std::set<std::vector<std::string>> excused(before.begin(), before.end());
  auto orphan =
      std::ranges::find_if(orphans, [&](const auto& key) { return !excused.contains(key); });
  if (orphan == orphans.end() && orphans.size() < kOrphansMax) return;
  if (orphan == orphans.end()) orphan = orphans.begin();
  std::vector<std::string> values;
  values.reserve(link.columns.size());
  for (std::size_t i = 0; i < link.columns.size(); ++i) {
    values.push_back(link.columns[i] + " = " + Quoted((*orphan)[i]));
  }
  throw Error(
      {.place = connection_.address().ToString(),
       .cause = fmt::format("the export would orphan the rows of {} with {} (foreign key {})",
                            link.child, Join(values, ", "), link.name),
       .fix = "export the rows that they refer to as well, delete them first, or use "
              "--mode upsert"});
}

}  // namespace forage::mysql
