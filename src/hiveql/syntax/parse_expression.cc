#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parse_call.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

// Loosest first.
enum class Precedence {
  kOr,
  kAnd,
  kNot,
  kEquality,
  kComparison,
  kIs,
  kBitOr,
  kBitAnd,
  kConcatenation,
  kSum,
  kProduct,
  kBitXor,
  kSign,
};

struct InfixRule {
  std::string_view token;
  Precedence precedence;
  std::string_view same_as;
};

constexpr auto kInfixRules = std::to_array<InfixRule>({
    {"or", Precedence::kOr},
    {"and", Precedence::kAnd},
    {"=", Precedence::kEquality},
    {"==", Precedence::kEquality, "="},
    {"<>", Precedence::kEquality},
    {"!=", Precedence::kEquality, "<>"},
    {"<=>", Precedence::kEquality},
    {"<", Precedence::kComparison},
    {"<=", Precedence::kComparison},
    {">", Precedence::kComparison},
    {">=", Precedence::kComparison},
    {"like", Precedence::kComparison},
    {"ilike", Precedence::kComparison},
    {"rlike", Precedence::kComparison},
    {"regexp", Precedence::kComparison, "rlike"},
    {"in", Precedence::kComparison},
    {"between", Precedence::kComparison},
    {"not", Precedence::kComparison},
    {"!", Precedence::kComparison, "not"},
    {"is", Precedence::kIs},
    {"|", Precedence::kBitOr},
    {"&", Precedence::kBitAnd},
    {"||", Precedence::kConcatenation},
    {"+", Precedence::kSum},
    {"-", Precedence::kSum},
    {"*", Precedence::kProduct},
    {"/", Precedence::kProduct},
    {"%", Precedence::kProduct},
    {"div", Precedence::kProduct},
    {"^", Precedence::kBitXor},
});

constexpr auto kIntervalUnitWords =
    std::to_array<std::string_view>({"year", "month", "day", "hour", "minute", "second"});

// Each comparison that takes ANY or ALL, and the one that holds where it does not.
constexpr auto kOppositeComparisons = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"=", "<>"}, {"<>", "="}, {"<", ">="}, {"<=", ">"}, {">", "<="}, {">=", "<"}});

bool IsCastFunction(std::string_view name) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"bigint", "binary", "boolean", "date", "double", "float",
                                       "int", "smallint", "string", "timestamp", "tinyint"});
  return std::ranges::count(kNames, name) > 0;
}

Error UnsupportedInterval(const Position& position) {
  return ErrorAt(position, "this interval is not supported",
                 "write one number and its unit, as in INTERVAL 3 DAYS, and add several with +");
}

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenCursor& cursor, bool may_take_alias = false)
      : cursor_(cursor), may_take_alias_(may_take_alias), start_(cursor.Peek().begin) {}

  // Takes operators that bind at least as tightly as `least`.
  Expression Parse(Precedence least) {
    Expression left = ParsePrefixed();
    for (const InfixRule* rule = PeekInfix(); rule && rule->precedence >= least;
         rule = PeekInfix()) {
      left = ParseInfix(*rule, std::move(left));
    }
    return left;
  }

 private:
  Expression Finish(Expression node) {
    for (const Expression& operand : node.operands) {
      node.height = std::max(node.height, operand.height + 1);
    }
    if (node.height > kExpressionHeightMax) {
      throw ErrorAt(
          node.position,
          fmt::format("this expression is nested more than {} deep", kExpressionHeightMax),
          "split it into steps, or group its terms in parentheses");
    }
    cursor_.tallest_expression() = std::max(cursor_.tallest_expression(), node.height);
    return node;
  }

  template <typename... Operands>
  Expression Node(ExpressionKind kind, const Position& position, std::string_view text,
                  Operands... operands) {
    Expression node{.kind = kind, .text = std::string(text), .position = position};
    (node.operands.push_back(std::move(operands)), ...);
    return Finish(std::move(node));
  }

  Expression Negated(Expression operand) {
    const Position position = operand.position;
    return Node(ExpressionKind::kUnary, position, "not", std::move(operand));
  }

  // Parses a subquery or a window of `node`, whose expressions add to its height.
  template <typename Part>
  std::shared_ptr<const Part> ParsePart(Expression& node, Part (*parse)(TokenCursor&)) {
    const int tallest_before = std::exchange(cursor_.tallest_expression(), 0);
    auto part = std::make_shared<const Part>(parse(cursor_));
    node.height = std::exchange(cursor_.tallest_expression(), tallest_before) + 1;
    return part;
  }

  Expression WithSubquery(Expression node) {
    node.query = ParsePart(node, ParseParenthesizedQuery);
    return Finish(std::move(node));
  }

  const InfixRule* PeekInfix() const {
    const auto rule = std::ranges::find_if(
        kInfixRules, [&](const InfixRule& candidate) { return cursor_.At(candidate.token); });
    if (rule == kInfixRules.end()) return nullptr;
    if (rule->token == "ilike" && !ExpressionFollows(cursor_)) return nullptr;
    if (rule->token != "not" && rule->token != "!") return &*rule;
    for (const std::string_view negatable : {"in", "between", "like", "ilike", "rlike", "regexp"}) {
      if (cursor_.At(negatable, 1)) return &*rule;
    }
    return nullptr;
  }

  Expression ParseInfix(const InfixRule& rule, Expression left) {
    const std::string_view symbol = rule.same_as.empty() ? rule.token : rule.same_as;
    const auto tighter = static_cast<Precedence>(static_cast<int>(rule.precedence) + 1);
    const Position position = cursor_.Here();
    cursor_.Next();
    if (symbol == "not") return Negated(ParseInfix(*PeekInfix(), std::move(left)));
    if (symbol == "is") return ParseIs(position, std::move(left));
    if (symbol == "in") return ParseIn(position, std::move(left));
    if (symbol == "like" && (cursor_.At("ANY (") || cursor_.At("ALL ("))) {
      Expression call = ParseCall(position, "like" + ToLower(cursor_.Next().text));
      call.operands.insert(call.operands.begin(), std::move(left));
      return Finish(std::move(call));
    }
    for (const auto& [comparison, opposite] : kOppositeComparisons) {
      if (symbol != comparison || !AtQuantifiedSubquery()) continue;
      // x > ALL (…) is NOT x <= ANY (…), and = ANY is IN.
      const bool is_all = EqualsIgnoreCase(cursor_.Next().text, "ALL");
      const std::string_view before_any = is_all ? opposite : comparison;
      Expression test = WithSubquery(Node(ExpressionKind::kInSubquery, position,
                                          before_any == "=" ? "" : before_any, std::move(left)));
      if (is_all) return Negated(std::move(test));
      return test;
    }

    Expression right = Parse(tighter);
    if (symbol == "between") {
      cursor_.Expect("AND");
      return Node(ExpressionKind::kBetween, position, "", std::move(left), std::move(right),
                  Parse(tighter));
    }
    if (symbol.ends_with("like") && cursor_.At("ESCAPE") && AtLiteral(1)) {
      throw ErrorAt(cursor_.Here(), "ESCAPE is not supported", R"(in the pattern, write \% or \_)");
    }
    if (symbol != "and" && symbol != "or") {
      return Node(ExpressionKind::kBinary, position, symbol, std::move(left), std::move(right));
    }
    Expression list = Node(symbol == "or" ? ExpressionKind::kOr : ExpressionKind::kAnd, position,
                           "", std::move(left), std::move(right));
    while (cursor_.Accept(symbol)) list.operands.push_back(Parse(tighter));
    return Finish(std::move(list));
  }

  bool AtQuantifiedSubquery() const {
    return (cursor_.At("ANY (") || cursor_.At("SOME (") || cursor_.At("ALL (")) &&
           (cursor_.At("SELECT", 2) || cursor_.At("WITH", 2) || cursor_.At("FROM", 2));
  }

  Expression ParseIs(const Position& position, Expression left) {
    bool negated = cursor_.Accept("NOT");
    Expression test;
    if (cursor_.Accept("DISTINCT FROM")) {
      negated = !negated;
      test = Node(ExpressionKind::kBinary, position, "<=>", std::move(left),
                  Parse(Precedence::kBitOr));
    } else if (cursor_.At("TRUE") || cursor_.At("FALSE")) {
      test = Node(ExpressionKind::kBinary, position, "<=>", std::move(left), ParseAtom());
    } else {
      if (!cursor_.Accept("UNKNOWN")) cursor_.Expect("NULL");
      test = Node(ExpressionKind::kIsNull, position, "", std::move(left));
    }
    if (negated) return Negated(std::move(test));
    return test;
  }

  Expression ParseIn(const Position& position, Expression left) {
    if (AtParenthesizedQuery(cursor_)) {
      return WithSubquery(Node(ExpressionKind::kInSubquery, position, "", std::move(left)));
    }
    Expression node{.kind = ExpressionKind::kIn,
                    .operands = ParseParenthesizedList(cursor_, ParseExpression),
                    .position = position};
    node.operands.insert(node.operands.begin(), std::move(left));
    return Finish(std::move(node));
  }

  Expression ParsePrefixed() {
    const Position position = cursor_.Here();
    const bool is_not = cursor_.At("NOT") || cursor_.At("!");
    if (is_not || cursor_.At("-") || cursor_.At("+") || cursor_.At("~")) {
      const TokenCursor::Nesting nesting(cursor_);
      const std::string_view symbol = cursor_.Next().text;
      return Node(ExpressionKind::kUnary, position, is_not ? "not" : symbol,
                  Parse(is_not ? Precedence::kNot : Precedence::kSign));
    }
    Expression value = ParseAtom();
    while (cursor_.At("[") || cursor_.At(".")) {
      if (cursor_.Next().text == "[") {
        value = Node(ExpressionKind::kSubscript, position, "", std::move(value),
                     ParseExpression(cursor_));
        cursor_.Expect("]");
      } else {
        const Position field_position = cursor_.Here();
        value = Node(ExpressionKind::kField, field_position, cursor_.ExpectName("a name"),
                     std::move(value));
      }
    }
    return value;
  }

  Expression ParseAtom() {
    const Position position = cursor_.Here();
    if (AtLiteral(0)) return ParseLiteralOrInterval();
    if (AtParenthesizedQuery(cursor_)) {
      return WithSubquery(Node(ExpressionKind::kSubquery, position, ""));
    }
    if (cursor_.At("(")) return ParseParentheses();
    const bool is_call = cursor_.At("LEFT (") || cursor_.At("RIGHT (");
    if (!cursor_.AtName() || (AtStructuralKeyword(cursor_) && !is_call)) {
      throw cursor_.Unexpected("an expression");
    }
    const bool quoted = cursor_.Peek().kind == TokenKind::kQuotedName;
    const std::string word = ToLower(cursor_.Next().text);
    // Hive puts backticks around a function's name in the text of a view.
    if (!quoted || (cursor_.At("(") && IsCastFunction(word))) {
      if (auto special = ParseAfterKeyword(position, word)) return Finish(std::move(*special));
    }
    if (cursor_.At("(")) return ParseCall(position, word);
    if (cursor_.At(".") && cursor_.AtName(1) && cursor_.At("(", 2)) {  // A database's function.
      cursor_.Next();
      return ParseCall(position, word + '.' + cursor_.ExpectName("a function"));
    }
    return Node(ExpressionKind::kName, position, word);
  }

  bool AtLiteral(std::size_t ahead) const {
    const TokenKind kind = cursor_.Peek(ahead).kind;
    return kind == TokenKind::kNumber || kind == TokenKind::kString;
  }

  Expression ParseLiteral() {
    const Position position = cursor_.Here();
    if (cursor_.Peek().kind == TokenKind::kNumber) {
      return Node(ExpressionKind::kNumber, position, cursor_.Next().text);
    }
    return Node(ExpressionKind::kString, position, cursor_.ExpectString("a string"));
  }

  Expression ParseLiteralOrInterval() {
    return AtBareInterval(1) ? WithIntervalUnit(ParseLiteral()) : ParseLiteral();
  }

  // Whether the literal here, of `length` tokens, has a unit after it that makes it an interval.
  // The unit is an alias in "SELECT 2021 year" and "SELECT seconds / 60 minutes", as it is in
  // Spark and before Hive 2.2.
  bool AtBareInterval(std::size_t length) const {
    if (IntervalUnitAt(length).empty()) return false;
    if (!may_take_alias_ || cursor_.JustTook("+") || cursor_.JustTook("-")) return true;
    const std::size_t next = length + 1;
    const bool continues = cursor_.Peek(next).kind == TokenKind::kSymbol
                               ? !cursor_.At(",", next) && !cursor_.At(")", next)
                               : cursor_.At("TO", next) || cursor_.At("AS", next);
    const bool is_plural = !cursor_.At(IntervalUnitAt(length), length);
    return continues || (cursor_.Peek().begin == start_ && (is_plural || length > 1));
  }

  std::string_view IntervalUnitAt(std::size_t ahead) const {
    if (cursor_.Peek(ahead).kind != TokenKind::kWord) return {};
    std::string word = ToLower(cursor_.Peek(ahead).text);
    if (word.ends_with('s')) word.pop_back();
    const auto unit = std::ranges::find(kIntervalUnitWords, word);
    return unit == kIntervalUnitWords.end() ? std::string_view() : *unit;
  }

  Expression WithIntervalUnit(Expression amount) {
    std::string unit(IntervalUnitAt(0));
    if (unit.empty()) throw cursor_.Unexpected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
    cursor_.Next();
    if (unit == "year" && cursor_.Accept("TO MONTH")) unit += " to month";
    if (unit == "day" && cursor_.Accept("TO SECOND")) unit += " to second";
    const Position position = amount.position;
    const bool has_another_unit = (cursor_.At("TO") || AtLiteral(0)) && !IntervalUnitAt(1).empty();
    if (has_another_unit) throw UnsupportedInterval(position);
    return Node(ExpressionKind::kInterval, position, unit, std::move(amount));
  }

  // After INTERVAL. Spark also has weeks, and a unit inside the quotes.
  Expression ParseIntervalLiteral() {
    Expression amount = ParseLiteral();
    const Position position = amount.position;
    const std::vector<std::string> words = Split(Trim(amount.text), ' ');
    const bool holds_unit =
        words.size() == 2 && words[1].find_first_of("0123456789") == std::string::npos;
    if (!holds_unit && !cursor_.At("WEEK") && !cursor_.At("WEEKS")) {
      return WithIntervalUnit(std::move(amount));
    }
    std::string unit = ToLower(holds_unit ? words[1] : cursor_.Next().text);
    if (unit.ends_with('s')) unit.pop_back();
    if (holds_unit) amount.text = words[0];
    if (const auto weeks = ParseInteger(amount.text);
        unit == "week" && weeks && std::in_range<std::int32_t>(*weeks)) {
      amount.text = std::to_string(*weeks * 7);
      unit = "day";
    }
    if (std::ranges::count(kIntervalUnitWords, unit) == 0) throw UnsupportedInterval(position);
    return Node(ExpressionKind::kInterval, position, unit, std::move(amount));
  }

  Expression ParseParentheses() {
    const Position position = cursor_.Here();
    const bool is_interval = AtLiteral(1) && cursor_.At(")", 2) && AtBareInterval(3);
    std::vector<Expression> items = ParseParenthesizedList(cursor_, ParseExpression);
    if (is_interval) return WithIntervalUnit(std::move(items.front()));
    if (items.size() == 1) return std::move(items.front());
    return Finish({.kind = ExpressionKind::kCall,
                   .text = "struct",
                   .operands = std::move(items),
                   .position = position});
  }

  // Nothing when the word just taken is a plain name here.
  std::optional<Expression> ParseAfterKeyword(const Position& position, const std::string& word) {
    if (word == "null") return Node(ExpressionKind::kNull, position, "");
    if (word == "true" || word == "false") return Node(ExpressionKind::kBoolean, position, word);
    if (word == "case") return ParseCase(position);
    if ((word == "date" || word == "timestamp") && cursor_.Peek().kind == TokenKind::kString) {
      Expression literal = Node(ExpressionKind::kTypedString, position, ParseLiteral().text);
      literal.type.kind = word == "date" ? TypeKind::kDate : TypeKind::kTimestamp;
      return literal;
    }
    if (word == "interval") {
      if (AtLiteral(0)) return ParseIntervalLiteral();
      if (cursor_.At("(") || (cursor_.At("-") && AtLiteral(1) && !IntervalUnitAt(2).empty())) {
        const TokenCursor::Nesting nesting(cursor_);
        Expression amount = ParsePrefixed();
        // A signed amount has taken its unit.
        return cursor_.JustTook(")") ? WithIntervalUnit(std::move(amount)) : std::move(amount);
      }
    }
    if (!cursor_.At("(")) {
      if (word != "current_date" && word != "current_timestamp") return std::nullopt;
      return Node(ExpressionKind::kCall, position, word);
    }
    if (word == "exists" && AtParenthesizedQuery(cursor_)) {
      return WithSubquery(Node(ExpressionKind::kExists, position, ""));
    }
    if (word == "cast" || IsCastFunction(word)) return ParseCast(position, word);
    return std::nullopt;
  }

  Expression ParseCase(const Position& position) {
    Expression node = Node(ExpressionKind::kCase, position, "");
    if (!cursor_.At("WHEN")) {
      node.kind = ExpressionKind::kCaseOf;
      node.operands.push_back(ParseExpression(cursor_));
    }
    cursor_.Expect("WHEN");
    do {
      node.operands.push_back(ParseExpression(cursor_));
      cursor_.Expect("THEN");
      node.operands.push_back(ParseExpression(cursor_));
    } while (cursor_.Accept("WHEN"));
    if (cursor_.Accept("ELSE")) node.operands.push_back(ParseExpression(cursor_));
    cursor_.Expect("END");
    return node;
  }

  // CAST(x AS date), or date(x).
  Expression ParseCast(const Position& position, const std::string& function) {
    cursor_.Expect("(");
    Expression node = Node(ExpressionKind::kCast, position, "", ParseExpression(cursor_));
    if (function == "cast") cursor_.Expect("AS");
    node.type = function == "cast" ? ParseType(cursor_) : ParseHiveType(function);
    cursor_.Expect(")");
    return node;
  }

  Expression ParseCall(const Position& position, const std::string& name) {
    Expression node = Node(ExpressionKind::kCall, position, name);
    ParseCallArguments(cursor_, node);
    if (node.kind != ExpressionKind::kCall) return Finish(std::move(node));
    std::optional<Expression> filter;
    if (cursor_.Accept("FILTER ( WHERE")) {
      filter = ParseExpression(cursor_);
      cursor_.Expect(")");
    }
    if (cursor_.Accept("OVER")) node.window = ParsePart(node, ParseWindow);
    if (!filter) return Finish(std::move(node));
    return Node(ExpressionKind::kBinary, position, "filter", Finish(std::move(node)),
                std::move(*filter));
  }

  TokenCursor& cursor_;
  bool may_take_alias_;
  std::size_t start_;
};

std::optional<Expression> ParseOptionalStar(TokenCursor& cursor) {
  Expression star{.kind = ExpressionKind::kStar, .position = cursor.Here()};
  if (cursor.AtName() && cursor.At(".", 1) && cursor.AtName(2) && cursor.At(". *", 3)) {
    cursor.Next();  // The database: the table's name alone is its alias.
    cursor.Next();
  }
  if (cursor.AtName() && cursor.At(". *", 1)) {
    star.text = cursor.ExpectName("a table alias");
    cursor.Next();
  }
  return cursor.Accept("*") ? std::optional(std::move(star)) : std::nullopt;
}

}  // namespace

Expression ParseExpression(TokenCursor& cursor) {
  const TokenCursor::Nesting nesting(cursor);
  return ExpressionParser(cursor).Parse(Precedence::kOr);
}

Expression ParseComparedValue(TokenCursor& cursor) {
  const TokenCursor::Nesting nesting(cursor);
  return ExpressionParser(cursor).Parse(Precedence::kBitOr);
}

Expression ParseExpressionOrStar(TokenCursor& cursor) {
  if (auto star = ParseOptionalStar(cursor)) return std::move(*star);
  return ParseExpression(cursor);
}

Expression ParseSelected(TokenCursor& cursor) {
  if (auto star = ParseOptionalStar(cursor)) return std::move(*star);
  const TokenCursor::Nesting nesting(cursor);
  return ExpressionParser(cursor, /*may_take_alias=*/true).Parse(Precedence::kOr);
}

Expression ParseExpressionText(SourceText source) {
  TokenCursor cursor(std::move(source));
  Expression expression = ParseExpression(cursor);
  cursor.ExpectEnd();
  return expression;
}

}  // namespace forage::hiveql
