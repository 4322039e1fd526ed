#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.h"
#include "formats/infer/number_text.h"
#include "formats/infer/text_value.h"
#include "formats/infer/time_text.h"
#include "types/hive_type.h"

namespace forage {

// The text to parse: spaces around a cell mean nothing unless its column is text.
inline std::string_view TypedText(const TextValue& value) {
  const std::string_view text = value.text;
  const bool has_spaces = !text.empty() && (text.front() <= ' ' || text.back() <= ' ');
  return has_spaces && value.kind == TextValue::Kind::kCell ? Trim(text) : text;
}

// Whether the scalar needs WithoutGrouping() before it is scanned as a number.
inline bool MayBeGrouped(const TextValue& value, const Spelling& spelling) {
  return spelling.decimal_mark != 0 && value.kind != TextValue::Kind::kNumber;
}

// Digits that lose something as a number: 007, +8613800138000, 2310009E13.
[[gnu::always_inline]] inline bool IsCode(const NumberText& number) {
  constexpr std::size_t kPhoneDigitsMin = 7;
  return number.HasLeadingZero() ||
         (number.sign == '+' && number.IsPlainInteger() &&
          number.whole.size() >= kPhoneDigitsMin) ||
         (number.has_exponent && number.fraction.empty() && number.whole.size() > 1);
}

// What the scalars met in one place have in common.
class ScalarShape {
 public:
  void Add(const TextValue& value, const Spelling& spelling) {
    // Once a place is plainly text, nothing that follows changes its type.
    constexpr std::int64_t kPlainlyText = 100;
    constexpr std::size_t kShownBytesMax = 400;
    if (texts_ < kPlainlyText && AddTyped(value, spelling)) return;
    if (texts_++ == 0) first_text_ = value.text.substr(0, kShownBytesMax);
  }
  void Merge(const ScalarShape& other);

  bool IsEmpty() const { return booleans_ + numbers_ + times_ + texts_ + codes_ == 0; }

  struct Verdict {
    HiveType type = {TypeKind::kString};
    std::string why_text;  // Set when the user may have expected another type.
  };
  // The type that holds every value exactly.
  Verdict Decide(const Spelling& spelling) const;
  // A BIGINT, a DECIMAL or a DATE, widened if that lets it hold the values of its own kind too.
  HiveType Widened(const HiveType& held) const;
  // The one that the user gave, or the only one under which all the dates exist.
  DateOrder Order(const Spelling& spelling) const;

 private:
  enum Trait : std::uint32_t {
    kQuantity = 1 << 0,  // A number that does not look like an identity or a phone's.
    kNonFinite = 1 << 1,
    kBeyondBigInt = 1 << 2,
    kBeyondDouble = 1 << 3,
    kClock = 1 << 4,
    kOffset = 1 << 5,
    kNeedsOrder = 1 << 6,
    kNotDayFirst = 1 << 7,
    kNotMonthFirst = 1 << 8,
  };

  bool Has(Trait trait) const { return (traits_ & trait) != 0; }
  void Note(Trait trait, bool holds = true) { traits_ |= holds ? trait : 0U; }
  bool AddTyped(const TextValue& value, const Spelling& spelling);
  bool AddGrouped(std::string_view text, char decimal_mark);
  bool AddNumber(std::string_view text, bool is_cell);
  void AddLongNumber(NumberText number);
  bool AddTimeOrWord(const TextValue& value, std::string_view text, const Spelling& spelling);
  bool AddTime(const TimeText& time, const Spelling& spelling);
  Verdict DecideNumber() const;
  Verdict DecideTime(const Spelling& spelling) const;
  std::string WhyText() const;

  std::int64_t booleans_ = 0;
  std::int64_t numbers_ = 0;
  std::int64_t times_ = 0;
  std::int64_t codes_ = 0;
  std::int64_t texts_ = 0;
  std::uint32_t traits_ = 0;
  int whole_digits_ = 0;
  int scale_ = 0;
  std::string first_text_;
};

}  // namespace forage
