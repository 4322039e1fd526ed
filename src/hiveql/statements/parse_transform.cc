#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"
#include "hiveql/syntax/transform.h"

namespace forage::hiveql {
namespace {

SelectItem ParseScriptArgument(TokenCursor& cursor) {
  SelectItem item{.position = cursor.Here(), .expression = ParseExpressionOrStar(cursor)};
  item.end_offset = cursor.TakenEnd();
  return item;
}

ScriptRowFormat ParseScriptRowFormat(TokenCursor& cursor, std::string_view record_word) {
  ScriptRowFormat format{.position = cursor.Here(), .is_given = cursor.At("ROW FORMAT")};
  if (format.is_given) {
    StorageClause storage = ParseStorage(cursor);
    if (storage.stored_as) throw ErrorAt(format.position, "a script's rows take no STORED AS");
    format.serde = std::move(storage.serde);
    format.properties = std::move(storage.serde_properties);
  }
  if (cursor.Accept(record_word)) format.record_class = cursor.ExpectString("a class in quotes");
  return format;
}

// Hive undoes no escapes here, so 'tr \t _' hands tr a backslash and a t.
std::string ParseScriptCommand(TokenCursor& cursor) {
  const Position start = cursor.Here();
  if (cursor.Peek().kind != TokenKind::kString) throw cursor.Unexpected("a command in quotes");
  cursor.Next();
  const std::string written = cursor.TextSince(start);
  if (!written.starts_with('\'') && !written.starts_with('"')) {
    throw ErrorAt(start, "a script's command cannot be a parameter", "write it in quotes");
  }
  return ReplaceAll(written.substr(1, written.size() - 2), "\\;", ";");
}

Schema ParseScriptColumns(TokenCursor& cursor) {
  constexpr std::array kEndings = {"ROW FORMAT", "RECORDREADER", "MINUS", "QUALIFY"};
  const bool is_parenthesized = cursor.Accept("(");
  Schema columns;
  do {
    const Position start = cursor.Here();
    Column column = {ParseColumnAlias(cursor), {TypeKind::kString}};
    if (FindColumn(columns, column.name))
      throw ErrorAt(start, "two columns are named " + Quoted(column.name));
    if (cursor.AtName() && !AtStructuralKeyword(cursor) &&
        std::ranges::none_of(kEndings, [&](const char* phrase) { return cursor.At(phrase); })) {
      column.type = ParseType(cursor);
    }
    if (cursor.Accept("COMMENT")) cursor.ExpectString("a comment in quotes");
    columns.push_back(std::move(column));
  } while (cursor.Accept(","));
  if (is_parenthesized) cursor.Expect(")");
  return columns;
}

}  // namespace

bool AtScriptWord(const TokenCursor& cursor, std::string_view word, std::size_t ahead) {
  constexpr std::array kOtherClauses = {"SELECT", "FROM", "JOIN", "INSERT", "ON", "WHERE"};
  if (!cursor.At(word, ahead) || cursor.At("USING", ahead + 1)) return false;
  for (int depth = 0; depth >= 0 && cursor.Peek(++ahead).kind != TokenKind::kEnd;) {
    const auto at = [&](const char* phrase) { return cursor.At(phrase, ahead); };
    if (at("(")) ++depth;
    if (at(")")) --depth;
    if (depth != 0) continue;
    if (at("USING")) return true;
    if (std::ranges::any_of(kOtherClauses, at)) return false;
  }
  return false;
}

bool AtMapOrReduce(const TokenCursor& cursor, std::size_t ahead) {
  return AtScriptWord(cursor, "MAP", ahead) || AtScriptWord(cursor, "REDUCE", ahead);
}

bool ParseScriptClause(TokenCursor& cursor, Select& select) {
  if (cursor.At("SELECT") && AtScriptWord(cursor, "TRANSFORM", 1)) {
    cursor.Expect("SELECT TRANSFORM");
    select.items = ParseParenthesizedList(cursor, ParseScriptArgument);
  } else if (cursor.At("MAP") || cursor.At("REDUCE")) {
    cursor.Next();
    select.items = ParseCommaSeparated(cursor, ParseScriptArgument);
  } else {
    return false;
  }
  Transform transform{.input = ParseScriptRowFormat(cursor, "RECORDWRITER")};
  cursor.Expect("USING");
  transform.position = cursor.Here();
  transform.command = ParseScriptCommand(cursor);
  if (cursor.Accept("AS")) transform.columns = ParseScriptColumns(cursor);
  transform.output = ParseScriptRowFormat(cursor, "RECORDREADER");
  select.transform = std::make_shared<const Transform>(std::move(transform));
  return true;
}

}  // namespace forage::hiveql
