#pragma once

#include <optional>
#include <vector>

#include "hiveql/syntax/tree.h"

namespace forage::hiveql {

// A NATURAL JOIN is a join USING every shared column. In the tree, its USING list is two stars,
// which carry these positions.
struct NaturalJoin {
  Position keyword;
  Position end;  // Of the right-hand table.

  std::vector<Expression> AsUsingColumns() const {
    return {{.kind = ExpressionKind::kStar, .position = keyword},
            {.kind = ExpressionKind::kStar, .position = end}};
  }

  static std::optional<NaturalJoin> Of(const JoinClause& join) {
    const std::vector<Expression>& names = join.using_columns;
    if (names.empty() || names.front().kind != ExpressionKind::kStar) return std::nullopt;
    return NaturalJoin{names.front().position, names.back().position};
  }
};

}  // namespace forage::hiveql
