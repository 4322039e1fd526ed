#include "connectors/hbase/store/key_ranges.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/functions/operators.h"
#include "types/column_view.h"

namespace forage::hbase {
namespace {

using hiveql::Typed;
using KeyRanges = std::vector<KeyRange>;

KeyRanges AllKeys() { return {KeyRange()}; }

bool EndsBefore(const KeyRange& left, const KeyRange& right) {
  return !left.end.empty() && (right.end.empty() || left.end < right.end);
}

KeyRanges Merged(KeyRanges ranges) {
  std::ranges::sort(ranges, {}, &KeyRange::start);
  KeyRanges merged;
  for (KeyRange& range : ranges) {
    if (merged.empty() || (!merged.back().end.empty() && merged.back().end < range.start)) {
      merged.push_back(std::move(range));
    } else if (EndsBefore(merged.back(), range)) {
      merged.back().end = std::move(range.end);
    }
  }
  return merged;
}

KeyRange StartingWith(const std::string& prefix) {
  std::string end = prefix.substr(0, prefix.find_last_not_of('\xFF') + 1);
  if (!end.empty()) end.back() = static_cast<char>(static_cast<std::uint8_t>(end.back()) + 1);
  return {prefix, end};
}

// A key that is not UTF-8 is read with U+FFFD in it, and then sorts elsewhere than its bytes. So
// only what comes before such a character says where the key lies.
std::string BeforeReplacement(const std::string& text) {
  return text.substr(0, text.find("\xEF\xBF\xBD"));
}

std::string AsciiStart(const std::string& text) {
  return {text.begin(), std::ranges::find_if(text, [](std::uint8_t byte) { return byte >= 0x80; })};
}

KeyRanges KeysFrom(const std::string& text) { return {{AsciiStart(text), ""}}; }

KeyRanges KeysThrough(const std::string& text) {
  const std::string ascii = AsciiStart(text);
  return {{"", ascii == text ? text + '\0' : StartingWith(ascii).end}};
}

// The values of the literals, as QuoteString() spells them.
std::vector<std::string> LiteralsIn(std::string_view sql) {
  std::vector<std::string> literals;
  for (std::size_t open = sql.find('\''); open != std::string_view::npos;) {
    std::size_t close = sql.find('\'', open + 1);
    while (close != std::string_view::npos && sql.substr(close).starts_with("''")) {
      close = sql.find('\'', close + 2);
    }
    if (close == std::string_view::npos) return {};
    std::string text = ReplaceAll(sql.substr(open + 1, close - open - 1), "''", "'");
    if (sql.substr(0, open).ends_with("unhex(")) {
      std::string escaped;
      for (std::size_t i = 0; i < text.size(); i += 2) escaped += '%' + text.substr(i, 2);
      text = PercentDecode(escaped);
    }
    literals.push_back(std::move(text));
    open = sql.find('\'', close + 1);
  }
  return literals;
}

// Knows a test by translating each that it could be, so it cannot mistake one for another.
class KeyTests {
 public:
  explicit KeyTests(const ColumnMapping& mapping)
      : key_{hiveql::PositionalName(mapping.key_column), mapping.schema[mapping.key_column].type},
        is_binary_(mapping.columns[mapping.key_column].is_binary) {}

  KeyRanges Passing(const hiveql::Predicate& predicate) const {
    if (predicate.kind == hiveql::Predicate::Kind::kTest) return PassingTest(predicate.sql);
    const bool is_any = predicate.kind == hiveql::Predicate::Kind::kAny;
    KeyRanges ranges = is_any ? KeyRanges() : AllKeys();
    for (const hiveql::Predicate& part : predicate.parts) {
      if (is_any) {
        std::ranges::move(Passing(part), std::back_inserter(ranges));
      } else {
        ranges = Intersection(ranges, Passing(part));
      }
    }
    return Merged(std::move(ranges));
  }

 private:
  KeyRanges PassingTest(const std::string& sql) const {
    const std::vector<std::string> texts = LiteralsIn(sql);
    std::vector<Typed> values;
    for (const std::string& text : texts) {
      if (key_.type.IsInteger() && !ParseInteger(text)) return AllKeys();
      values.push_back(key_.type.IsInteger() ? hiveql::NumberLiteral(text)
                                             : hiveql::StringLiteral(text));
    }
    if (values.empty()) return AllKeys();
    const auto compares = [&](std::string_view symbol, std::string_view mirrored) {
      return sql == BinaryOperator(symbol, key_, values[0]).sql ||
             sql == BinaryOperator(mirrored, values[0], key_).sql;
    };
    if (compares("=", "=") || sql == In(key_, values).sql) {
      KeyRanges ranges;
      for (const std::string& text : texts) AddSpellings(text, ranges);
      return Merged(std::move(ranges));
    }
    if (key_.type.IsInteger()) return AllKeys();  // Neither form of a number sorts as numbers do.
    if (compares(">", "<") || compares(">=", "<=")) return KeysFrom(texts[0]);
    if (compares("<", ">") || compares("<=", ">=")) return KeysThrough(texts[0]);
    if (sql != BinaryOperator("like", key_, values[0]).sql) return AllKeys();
    return {StartingWith(BeforeReplacement(texts[0].substr(0, texts[0].find_first_of("%_\\"))))};
  }

  // The keys that may be read as the value.
  void AddSpellings(const std::string& text, KeyRanges& ranges) const {
    if (!key_.type.IsInteger()) {
      const std::string sure = BeforeReplacement(text);
      ranges.push_back(sure == text ? KeyRange{text, text + '\0'} : StartingWith(sure));
    } else if (is_binary_) {
      const auto bits = static_cast<std::uint64_t>(ParseInteger(text).value_or(0));
      std::string bytes;
      for (auto i = static_cast<int>(FixedWidthOf(key_.type.kind)); i-- > 0;) {
        bytes += static_cast<char>(bits >> (8 * i));
      }
      ranges.push_back(StartingWith(bytes));
    } else {
      ranges.push_back({"", "1"});           // As in 007, +7 and -7.
      ranges.push_back({text, text + '0'});  // As in 7 and 7.5.
    }
  }

  Typed key_;
  bool is_binary_;
};

}  // namespace

KeyRanges KeyRangesOf(const hiveql::Predicate& predicate, const ColumnMapping& mapping) {
  const HiveType& type = mapping.schema[mapping.key_column].type;
  const bool is_stored_as_read =
      type.kind == TypeKind::kString && !mapping.properties.contains("escape.delim");
  return is_stored_as_read || type.IsInteger() ? KeyTests(mapping).Passing(predicate) : AllKeys();
}

KeyRanges Intersection(const KeyRanges& left, const KeyRanges& right) {
  KeyRanges common;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    KeyRange range = {.start = std::max(a->start, b->start)};
    range.end = (EndsBefore(*a, *b) ? a++ : b++)->end;
    if (range.end.empty() || range.start < range.end) common.push_back(std::move(range));
  }
  return common;
}

}  // namespace forage::hbase
