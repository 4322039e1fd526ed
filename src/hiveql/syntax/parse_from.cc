#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parse_properties.h"
#include "hiveql/syntax/parser.h"
#include "hiveql/syntax/table_function.h"

namespace forage::hiveql {
namespace {

constexpr auto kJoinPhrases = std::to_array<std::pair<std::string_view, JoinKind>>({
    {",", JoinKind::kInner},
    {"JOIN", JoinKind::kInner},
    {"INNER JOIN", JoinKind::kInner},
    {"CROSS JOIN", JoinKind::kInner},
    {"LEFT JOIN", JoinKind::kLeft},
    {"LEFT OUTER JOIN", JoinKind::kLeft},
    {"RIGHT JOIN", JoinKind::kRight},
    {"RIGHT OUTER JOIN", JoinKind::kRight},
    {"FULL JOIN", JoinKind::kFull},
    {"FULL OUTER JOIN", JoinKind::kFull},
    {"LEFT SEMI JOIN", JoinKind::kLeftSemi},
    {"LEFT ANTI JOIN", JoinKind::kLeftAnti},
    {"ANTI JOIN", JoinKind::kLeftAnti},
});

From ParseJoins(TokenCursor& cursor);
FromItem ParseFromItem(TokenCursor& cursor);

std::optional<TableSample> ParseTableSample(TokenCursor& cursor) {
  TableSample sample{.position = cursor.Here()};
  if (!cursor.Accept("TABLESAMPLE (")) return std::nullopt;
  if (cursor.Accept("BUCKET")) {
    sample.count = cursor.ExpectInteger("a bucket's number");
    cursor.Expect("OUT OF");
    sample.buckets = cursor.ExpectInteger("the number of buckets");
    if (sample.count < 1 || sample.count > sample.buckets) {
      throw ErrorAt(sample.position, "the bucket must be from 1 to the number of buckets");
    }
    if (cursor.Accept("ON")) sample.on = ParseCommaSeparated(cursor, ParseExpression);
  } else if (cursor.Peek().kind == TokenKind::kNumber && cursor.At("PERCENT", 1)) {
    sample.kind = TableSample::Kind::kPercent;
    sample.percent = std::strtod(cursor.Next().text.c_str(), nullptr);
    if (sample.percent > 100) throw ErrorAt(sample.position, "a sample is at most 100 PERCENT");
    cursor.Next();
  } else if (cursor.At("ROWS", 1)) {
    sample.kind = TableSample::Kind::kRows;
    sample.count = cursor.ExpectInteger("a number of rows");
    cursor.Next();
  } else {
    throw ErrorAt(cursor.Here(), "TABLESAMPLE by size is not supported",
                  "sample by BUCKET x OUT OF y, n PERCENT or n ROWS");
  }
  cursor.Expect(")");
  return sample;
}

std::shared_ptr<const TableVersion> ParseTableVersion(TokenCursor& cursor) {
  TableVersion version;
  if (cursor.Accept(".")) {
    version = {TableVersion::Kind::kSuffix, cursor.Peek().text};
    cursor.ExpectName("a metadata table, such as snapshots");
  } else if (cursor.Accept("FOR SYSTEM_TIME AS OF") || cursor.Accept("FOR TIMESTAMP AS OF") ||
             cursor.Accept("TIMESTAMP AS OF")) {
    const Position start = cursor.Here();
    version = {.kind = TableVersion::Kind::kTime, .time = ParseExpression(cursor)};
    version.text = cursor.TextSince(start);
  } else if (cursor.Accept("FOR SYSTEM_VERSION AS OF") || cursor.Accept("FOR VERSION AS OF") ||
             cursor.Accept("VERSION AS OF")) {
    version.text =
        cursor.Peek().kind == TokenKind::kString
            ? cursor.ExpectString("a tag")
            : std::to_string(cursor.ExpectInteger("a snapshot's id, or a tag in quotes"));
  } else {
    return nullptr;
  }
  return std::make_shared<const TableVersion>(std::move(version));
}

std::vector<SortKey> AsSortKeys(std::vector<Expression> expressions) {
  std::vector<SortKey> keys;
  keys.reserve(expressions.size());
  for (Expression& expression : expressions) keys.push_back({std::move(expression)});
  return keys;
}

// name(ON source [PARTITION BY …] [ORDER BY …])
TableFunction ParsePartitionedFunction(TokenCursor& cursor) {
  constexpr std::array kNoops = {"noop", "noopwithmap", "noopstreaming", "noopwithmapstreaming"};
  const TokenCursor::Nesting nesting(cursor);
  const Position start = cursor.Here();
  const std::string name = cursor.ExpectName("a function");
  if (std::ranges::find(kNoops, name) == kNoops.end()) {
    throw ErrorAt(start, "the partitioned table function " + Quoted(name) + " is not supported",
                  "use window functions, or a script with REDUCE");
  }
  cursor.Expect("( ON");
  TableFunction::Source source = {ParseFromItem(cursor)};
  if (cursor.Accept("PARTITION BY") || cursor.Accept("DISTRIBUTE BY") ||
      cursor.Accept("CLUSTER BY"))
    source.keys = AsSortKeys(ParseKeys(cursor));
  if (cursor.Accept("ORDER BY") || cursor.Accept("SORT BY"))
    std::ranges::move(ParseSortKeys(cursor), std::back_inserter(source.keys));
  cursor.Expect(")");
  return {.kind = TableFunction::Kind::kNoop, .sources = {std::move(source)}};
}

TableFunction::Source ParseUniqueJoinSource(TokenCursor& cursor) {
  TableFunction::Source source{.is_preserved = cursor.Accept("PRESERVE")};
  source.item = {.position = cursor.Here(), .table = ParseTableReference(cursor)};
  source.item.sample = ParseTableSample(cursor);
  source.item.alias = ParseOptionalAlias(cursor);
  source.keys = AsSortKeys(ParseParenthesizedList(cursor, ParseExpression));
  return source;
}

void RefusePivot(const TokenCursor& cursor) {
  if (cursor.At("PIVOT (")) {
    throw ErrorAt(cursor.Here(), "PIVOT is not supported",
                  "group the rows, with an aggregate of CASE for each new column");
  }
  if (cursor.At("UNPIVOT (") || cursor.At("UNPIVOT INCLUDE") || cursor.At("UNPIVOT EXCLUDE"))
    throw ErrorAt(cursor.Here(), "UNPIVOT is not supported", "use LATERAL VIEW stack(…)");
}

FromItem ParseFromItem(TokenCursor& cursor) {
  FromItem item{.position = cursor.Here()};
  if (cursor.Accept("UNIQUEJOIN")) {
    item.function = std::make_shared<const TableFunction>(
        TableFunction::Kind::kUniqueJoin, ParseCommaSeparated(cursor, ParseUniqueJoinSource));
    return item;
  }
  if (cursor.AtName() && cursor.At("( ON", 1)) {
    item.function = std::make_shared<const TableFunction>(ParsePartitionedFunction(cursor));
  } else if (AtParenthesizedQuery(cursor)) {
    item.query = std::make_shared<const Query>(ParseParenthesizedQuery(cursor));
  } else if (cursor.At("VALUES (")) {
    item.query = std::make_shared<const Query>(ParseValues(cursor));
  } else if (cursor.Accept("(")) {
    const TokenCursor::Nesting nesting(cursor);
    if (cursor.At("VALUES (")) {
      item.query = std::make_shared<const Query>(ParseValues(cursor));
    } else {
      item.joins = std::make_shared<const From>(ParseJoins(cursor));
    }
    cursor.Expect(")");
  } else {
    if (AtStructuralKeyword(cursor)) throw cursor.Unexpected("a table name");
    item.table = ParseTableReference(cursor);
    item.version = ParseTableVersion(cursor);
    if (cursor.At("(")) {
      if (cursor.Peek(1).kind != TokenKind::kString || !cursor.At("=", 2)) {
        throw ErrorAt(item.position, "this table function is not supported in FROM",
                      "for explode() and its kin, use LATERAL VIEW");
      }
      item.function = std::make_shared<const TableFunction>(TableFunction{
          .kind = TableFunction::Kind::kProperties, .properties = ParseProperties(cursor)});
    }
    item.sample = ParseTableSample(cursor);
  }
  RefusePivot(cursor);
  if (!item.joins && !cursor.At("PARTITION BY")) item.alias = ParseOptionalAlias(cursor);
  RefusePivot(cursor);
  if (item.query && !item.alias.empty() && cursor.At("(")) {
    item.column_aliases = ParseParenthesizedList(cursor, ParseColumnAlias);
  }
  if (item.table && !item.sample) item.sample = ParseTableSample(cursor);
  item.lateral_views = ParseLateralViews(cursor);
  return item;
}

std::optional<JoinKind> ParseJoinKind(TokenCursor& cursor) {
  for (const auto& [phrase, kind] : kJoinPhrases) {
    if (cursor.Accept(phrase)) return kind;
  }
  return std::nullopt;
}

Expression ParseUsingColumn(TokenCursor& cursor) {
  const Position position = cursor.Here();
  return {.kind = ExpressionKind::kName, .text = ParseColumnAlias(cursor), .position = position};
}

From ParseJoins(TokenCursor& cursor) {
  From from{.first = ParseFromItem(cursor)};
  while (true) {
    const Position start = cursor.Here();
    const bool is_natural = cursor.Accept("NATURAL");
    const bool takes_no_keys = cursor.At(",") || cursor.At("CROSS");
    const auto kind = is_natural && takes_no_keys ? std::nullopt : ParseJoinKind(cursor);
    if (!kind && is_natural) throw cursor.Unexpected("JOIN");
    if (!kind) return from;
    JoinClause join{.kind = *kind, .right = ParseFromItem(cursor)};
    if (is_natural) {
      join.natural = {start, {start.source, cursor.TakenEnd()}};
    } else if (cursor.Accept("ON")) {
      join.on = ParseExpression(cursor);
    } else if (cursor.Accept("USING")) {
      join.using_columns = ParseParenthesizedList(cursor, ParseUsingColumn);
    }
    join.lateral_views = ParseLateralViews(cursor);
    from.joins.push_back(std::move(join));
  }
}

}  // namespace

TableReference ParseTableReference(TokenCursor& cursor) {
  TableReference reference{.position = cursor.Here(), .table = cursor.ExpectName("a table name")};
  if (cursor.Accept(".")) {
    reference.database = std::exchange(reference.table, cursor.ExpectName("a table name"));
  } else if (const std::size_t dot = reference.table.find('.'); dot != std::string::npos) {
    reference.database = reference.table.substr(0, dot);  // Hive prints names as `db.table`.
    reference.table.erase(0, dot + 1);
  }
  return reference;
}

std::vector<LateralView> ParseLateralViews(TokenCursor& cursor) {
  std::vector<LateralView> views;
  while (cursor.Accept("LATERAL VIEW")) {
    LateralView view{.outer = cursor.Accept("OUTER"), .call = ParseExpression(cursor)};
    if (view.call.kind != ExpressionKind::kCall) {
      throw ErrorAt(view.call.position, "LATERAL VIEW needs a table function, such as explode()");
    }
    if (!cursor.At("AS")) view.alias = ParseOptionalAlias(cursor);
    if (cursor.Accept("AS")) view.column_aliases = ParseCommaSeparated(cursor, ParseColumnAlias);
    views.push_back(std::move(view));
  }
  return views;
}

FromItem ParseMergeSource(TokenCursor& cursor) { return ParseFromItem(cursor); }

std::shared_ptr<const From> ParseFrom(TokenCursor& cursor) {
  cursor.Expect("FROM");
  return std::make_shared<const From>(ParseJoins(cursor));
}

}  // namespace forage::hiveql
