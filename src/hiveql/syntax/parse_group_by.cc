#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

using KeySet = std::vector<Expression>;

// As many as the largest CUBE has.
constexpr std::size_t kGroupingSetsMax = 4096;

// One item of GROUP BY: a key or (a, b), or ROLLUP, CUBE or GROUPING SETS of those.
struct GroupingItem {
  GroupBy::Kind kind = GroupBy::Kind::kPlain;
  Position position;
  std::vector<KeySet> members;
};

KeySet Concatenated(const std::vector<KeySet>& sets) {
  KeySet keys;
  for (const KeySet& set : sets) keys.insert(keys.end(), set.begin(), set.end());
  return keys;
}

void CheckSetCount(std::size_t count, const Position& position) {
  if (count <= kGroupingSetsMax) return;
  throw ErrorAt(
      position,
      fmt::format("this makes more than {} grouping sets", WithThousands(kGroupingSetsMax)),
      "list the wanted combinations in GROUPING SETS");
}

std::vector<KeySet> CrossProduct(const std::vector<KeySet>& left, const std::vector<KeySet>& right,
                                 const Position& position) {
  CheckSetCount(left.size() * right.size(), position);
  std::vector<KeySet> sets;
  for (const KeySet& first : left) {
    for (const KeySet& second : right) sets.push_back(Concatenated({first, second}));
  }
  return sets;
}

std::vector<KeySet> SetsOf(const GroupingItem& item) {
  using enum GroupBy::Kind;
  if (item.kind == kPlain || item.kind == kSets) return item.members;
  std::vector<KeySet> sets(1);
  for (const KeySet& member : item.members) {
    if (item.kind == kCube) {
      sets = CrossProduct(sets, {member, {}}, item.position);
    } else {
      CheckSetCount(sets.size() + 1, item.position);
      sets.push_back(Concatenated({sets.back(), member}));
    }
  }
  return sets;
}

KeySet ParseKeySet(TokenCursor& cursor) {
  if (cursor.Accept("( )")) return {};
  const bool parenthesized = cursor.At("(");
  Expression set = ParseExpression(cursor);
  if (parenthesized && set.kind == ExpressionKind::kCall && set.text == "struct") {
    return std::move(set.operands);
  }
  return {std::move(set)};
}

GroupingItem ParseGroupingItem(TokenCursor& cursor) {
  using enum GroupBy::Kind;
  GroupingItem item{.position = cursor.Here()};
  if (cursor.At("ROLLUP (") || cursor.At("CUBE (")) {
    item.kind = EqualsIgnoreCase(cursor.Next().text, "CUBE") ? kCube : kRollup;
    item.members = ParseParenthesizedList(cursor, ParseKeySet);
  } else if (cursor.Accept("GROUPING SETS")) {
    const TokenCursor::Nesting nesting(cursor);
    item.kind = kSets;
    for (const GroupingItem& inner : ParseParenthesizedList(cursor, ParseGroupingItem)) {
      std::ranges::move(SetsOf(inner), std::back_inserter(item.members));
      if (inner.kind != kPlain) CheckSetCount(item.members.size(), inner.position);
    }
  } else {
    item.members = {ParseKeySet(cursor)};
  }
  return item;
}

// A lone ROLLUP or CUBE of single keys stays one. Any other mixture is spelled out as sets.
GroupBy Combined(const std::vector<GroupingItem>& items) {
  using enum GroupBy::Kind;
  const GroupingItem& first = items.front();
  const auto is_single = [](const KeySet& set) { return set.size() == 1; };
  if (items.size() == 1 && first.kind != kSets && std::ranges::all_of(first.members, is_single)) {
    return {first.kind, first.position, Concatenated(first.members)};
  }
  GroupBy group_by{.kind = kSets, .position = first.position, .sets = {{}}};
  for (const GroupingItem& item : items) {
    std::ranges::move(Concatenated(item.members), std::back_inserter(group_by.keys));
    group_by.sets =
        items.size() == 1 ? SetsOf(item) : CrossProduct(group_by.sets, SetsOf(item), item.position);
  }
  return group_by;
}

}  // namespace

GroupBy ParseGroupBy(TokenCursor& cursor) {
  using enum GroupBy::Kind;
  const std::vector<GroupingItem> items = ParseCommaSeparated(cursor, ParseGroupingItem);
  const auto is_plain = [](const GroupingItem& item) { return item.kind == kPlain; };
  if (!std::ranges::all_of(items, is_plain)) return Combined(items);

  // Hive's own forms follow the keys, which may all be in one pair of parentheses.
  GroupingItem keys{.position = items.front().position};
  if (items.size() == 1) {
    for (const Expression& key : items.front().members.front()) keys.members.push_back({key});
  } else {
    for (const GroupingItem& item : items) keys.members.push_back(item.members.front());
  }
  GroupBy group_by{.position = keys.position, .keys = Concatenated(keys.members)};
  if (group_by.keys.empty()) return group_by;
  if (cursor.Accept("WITH ROLLUP")) {
    keys.kind = kRollup;
  } else if (cursor.Accept("WITH CUBE")) {
    keys.kind = kCube;
  }
  if (keys.kind != kPlain) return Combined({keys});
  if (cursor.At("GROUPING SETS")) {
    group_by.kind = kSets;
    group_by.sets = ParseGroupingItem(cursor).members;
  }
  return group_by;
}

}  // namespace forage::hiveql
