#include "connectors/hbase/store/key_ranges.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/functions/conversions.h"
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

// The text of a literal, as QuoteString() spells it.
std::string TextInQuotes(std::string_view sql) {
  const std::size_t open = sql.find('\'');
  if (open == std::string_view::npos) return "";
  const std::string_view quoted = sql.substr(open + 1, sql.rfind('\'') - open - 1);
  if (open == 0) return ReplaceAll(quoted, "''", "'");
  std::string escaped;
  for (std::size_t i = 0; i < quoted.size(); i += 2)
    escaped.append("%").append(quoted.substr(i, 2));
  return PercentDecode(escaped);
}

// Nothing unless the SQL is a literal. Spelling it again shows that it was read rightly.
std::optional<std::string> LiteralText(const std::string& sql, const HiveType& type) {
  std::string text = TextInQuotes(sql);
  if (type.IsInteger() && !ParseInteger(text)) return std::nullopt;
  const Typed literal =
      type.IsInteger() ? hiveql::NumberLiteral(text) : hiveql::StringLiteral(text);
  return Cast(literal, type).sql == sql ? std::optional(std::move(text)) : std::nullopt;
}

class KeyTests {
 public:
  explicit KeyTests(const ColumnMapping& mapping)
      : key_column_(mapping.key_column),
        key_type_(mapping.schema[mapping.key_column].type),
        is_binary_(mapping.columns[mapping.key_column].is_binary) {}

  KeyRanges Passing(const hiveql::Predicate& predicate) const {
    if (predicate.kind == hiveql::Predicate::Kind::kTest) {
      return predicate.comparison ? PassingTest(*predicate.comparison) : AllKeys();
    }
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
  KeyRanges PassingTest(const hiveql::Comparison& test) const {
    using enum hiveql::Comparison::Kind;
    const bool is_range = test.kind == kLess || test.kind == kLessOrEqual;
    if (test.column != key_column_ || test.kind == kIsNull || (test.is_negated && !is_range) ||
        test.type.IsInteger() != key_type_.IsInteger()) {
      return AllKeys();
    }
    KeyRanges ranges;
    for (const std::string& value : test.values) {
      const auto text = LiteralText(value, test.type);
      // Neither form of a number sorts as numbers do.
      if (!text || (test.kind != kIn && key_type_.IsInteger())) return AllKeys();
      if (is_range) return test.is_negated ? KeysFrom(*text) : KeysThrough(*text);
      if (test.kind == kStartsWith) return {StartingWith(BeforeReplacement(*text))};
      AddSpellings(*text, ranges);
    }
    return Merged(std::move(ranges));
  }

  // The keys that may be read as the value.
  void AddSpellings(const std::string& text, KeyRanges& ranges) const {
    if (!key_type_.IsInteger()) {
      const std::string sure = BeforeReplacement(text);
      ranges.push_back(sure == text ? KeyRange{text, text + '\0'} : StartingWith(sure));
    } else if (is_binary_) {
      const auto bits = static_cast<std::uint64_t>(ParseInteger(text).value_or(0));
      std::string bytes;
      for (auto i = static_cast<int>(FixedWidthOf(key_type_.kind)); i-- > 0;) {
        bytes += static_cast<char>(bits >> (8 * i));
      }
      ranges.push_back(StartingWith(bytes));
    } else {
      ranges.push_back({"", "1"});           // As in 007, +7 and -7.
      ranges.push_back({text, text + '0'});  // As in 7 and 7.5.
    }
  }

  std::size_t key_column_;
  HiveType key_type_;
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
