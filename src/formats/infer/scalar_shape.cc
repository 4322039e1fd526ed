#include "formats/infer/scalar_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"

namespace forage {
namespace {

// More places than this come from printing a binary fraction, not from money or a measurement.
constexpr int kWrittenScaleMax = 12;

// Of an identity card, a bank card or a device; or a mobile number in China.
[[gnu::always_inline]] inline bool LooksLikeIdentity(const NumberText& number) {
  constexpr std::size_t kIdentityDigitsMin = 15;
  const std::string_view digits = number.whole;
  return number.sign == 0 && number.IsPlainInteger() &&
         (digits.size() >= kIdentityDigitsMin ||
          (digits.size() == 11 && digits[0] == '1' && digits[1] >= '3'));
}

bool FitsBigInt(const NumberText& number) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (number.WholeDigits() <= Limits::digits10) return true;
  const std::optional<Int128> value = number.Unscaled(Limits::digits10 + 1, 0);
  return value && *value >= Limits::min() && *value <= Limits::max();
}

bool IsNumberUnder(std::string_view text, char decimal_mark) {
  const std::optional<std::string> plain = WithoutGrouping(text, decimal_mark);
  return plain && ScanNumber(*plain);
}

bool IsNumberWithUnit(std::string_view text) {
  return std::ranges::any_of(std::array{"$", "€", "£", "¥", "￥", "元", "%"},
                             [&](const char* unit) {
                               const std::string rest = ReplaceAll(text, unit, "");
                               return rest != text && IsNumberUnder(Trim(rest), '.');
                             });
}

}  // namespace

[[gnu::always_inline]] inline bool ScalarShape::AddNumber(std::string_view text, bool is_cell) {
  const std::optional<NumberText> number = ScanNumber(text);
  if (!number) return false;
  if (is_cell && IsCode(*number)) {
    ++codes_;
    return true;
  }
  ++numbers_;
  whole_digits_ = std::max(whole_digits_, number->WholeDigits());
  scale_ = std::max(scale_, number->Scale());
  if (!Has(kQuantity)) Note(kQuantity, !is_cell || !LooksLikeIdentity(*number));
  const std::size_t digits = number->whole.size() + number->fraction.size();
  if (number->has_exponent || digits > std::numeric_limits<double>::digits10)
    AddLongNumber(*number);
  return true;
}

// It takes a copy, so that the caller's number need not lie in memory.
[[gnu::noinline]] void ScalarShape::AddLongNumber(NumberText number) {
  Note(kBeyondBigInt, !FitsBigInt(number));
  if (Has(kBeyondDouble) || number.IsSurelyShortFormOfDouble()) return;
  const std::optional<double> nearest = number.Nearest<double>();
  Note(kBeyondDouble, !nearest || !number.IsShortestFormOf(*nearest));
}

[[gnu::noinline]] bool ScalarShape::AddGrouped(std::string_view text, char decimal_mark) {
  return AddNumber(WithoutGrouping(text, decimal_mark).value_or(""), true);
}

bool ScalarShape::AddTyped(const TextValue& value, const Spelling& spelling) {
  const bool is_cell = value.kind == TextValue::Kind::kCell;
  const std::string_view text = TypedText(value);
  if (is_cell && text.empty()) return true;
  if ((is_cell || value.kind == TextValue::Kind::kNumber) &&
      (MayBeGrouped(value, spelling) ? AddGrouped(text, spelling.decimal_mark)
                                     : AddNumber(text, is_cell))) {
    return true;
  }
  return AddTimeOrWord(value, text, spelling);
}

[[gnu::noinline]] bool ScalarShape::AddTimeOrWord(const TextValue& value, std::string_view text,
                                                  const Spelling& spelling) {
  if (const auto time = ScanTime(text)) return AddTime(*time, spelling);
  if (value.kind != TextValue::Kind::kString &&
      (EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false"))) {
    ++booleans_;
    return true;
  }
  if (!ScanNonFinite(text)) return false;
  ++numbers_;
  Note(kNonFinite);
  Note(kQuantity, value.kind == TextValue::Kind::kNumber);  // Alone, Nan is somebody's name.
  return true;
}

bool ScalarShape::AddTime(const TimeText& time, const Spelling& spelling) {
  if (time.needs_order && spelling.date_order == DateOrder::kUnknown) {
    const bool may_be_day_first = time.Date(DateOrder::kDayFirst).has_value();
    const bool may_be_month_first = time.Date(DateOrder::kMonthFirst).has_value();
    if (!may_be_day_first && !may_be_month_first) return false;
    Note(kNeedsOrder, time.date.day != time.date.month);
    Note(kNotDayFirst, !may_be_day_first);
    Note(kNotMonthFirst, !may_be_month_first);
  } else if (!time.Date(spelling.date_order)) {
    return false;
  }
  ++times_;
  Note(kClock, time.has_clock);
  Note(kOffset, time.offset_seconds.has_value());
  return true;
}

void ScalarShape::Merge(const ScalarShape& other) {
  if (texts_ == 0) first_text_ = other.first_text_;
  booleans_ += other.booleans_;
  numbers_ += other.numbers_;
  times_ += other.times_;
  codes_ += other.codes_;
  texts_ += other.texts_;
  traits_ |= other.traits_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
}

DateOrder ScalarShape::Order(const Spelling& spelling) const {
  if (Has(kNotDayFirst) == Has(kNotMonthFirst)) return spelling.date_order;
  return Has(kNotDayFirst) ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

ScalarShape::Verdict ScalarShape::Decide(const Spelling& spelling) const {
  if (IsEmpty() || codes_ > 0) return {};
  if (texts_ > 0) return {.why_text = WhyText()};
  if (numbers_ + times_ == 0) return {{TypeKind::kBoolean}};
  if (booleans_ + times_ == 0) return DecideNumber();
  if (booleans_ + numbers_ == 0) return DecideTime(spelling);
  return {.why_text = "it holds values of several types"};
}

HiveType ScalarShape::Widened(const HiveType& held) const {
  constexpr int kBigIntDigits = 19;
  if (held.kind == TypeKind::kDate) return Has(kClock) ? HiveType{TypeKind::kTimestamp} : held;
  const bool is_integer = held.kind == TypeKind::kBigInt;
  if (is_integer ? scale_ == 0 && !Has(kBeyondBigInt) : held.kind != TypeKind::kDecimal)
    return held;
  // A number that no decimal holds must not keep the column from widening for the others.
  const int held_whole = is_integer ? kBigIntDigits : held.precision - held.scale;
  const int whole = whole_digits_ + held.scale > kDecimalPrecisionMax
                        ? held_whole
                        : std::max(held_whole, whole_digits_);
  const int room = kDecimalPrecisionMax - whole;
  // Binary fractions get all the room at once, since each widening rewrites the table.
  const int scale = scale_ <= held.scale        ? held.scale
                    : scale_ > kWrittenScaleMax ? room
                                                : std::min(scale_, room);
  return whole == held_whole && scale == held.scale && whole_digits_ > whole
             ? held
             : HiveType::Decimal(whole + scale, scale);
}

std::string ScalarShape::WhyText() const {
  if (!ScanNumber(first_text_) &&
      (IsNumberUnder(first_text_, '.') || IsNumberUnder(first_text_, ','))) {
    return fmt::format("it holds {}. If that is a number, add --decimal-mark . or --decimal-mark ,",
                       Quoted(first_text_));
  }
  if (IsNumberWithUnit(first_text_)) {
    return fmt::format("its numbers have a unit, as in {}", Quoted(first_text_));
  }
  const std::int64_t typed = std::max({Has(kQuantity) ? numbers_ : 0, times_, booleans_});
  if (typed < texts_) return "";
  const std::string_view kind = typed == times_     ? "dates"
                                : typed == numbers_ ? "numbers"
                                                    : "booleans";
  return fmt::format("among its {} is the text {}. If that means no value, name it with --null",
                     kind, Quoted(first_text_));
}

ScalarShape::Verdict ScalarShape::DecideNumber() const {
  // The narrow type keeps two digits spare for later rows.
  constexpr int kNarrowPrecision = 18;
  if (!Has(kQuantity)) {
    return {.why_text = Has(kNonFinite) ? "" : "its digits look like identity or phone numbers"};
  }
  const int digits = whole_digits_ + scale_;
  const bool may_be_decimal = !Has(kNonFinite) && digits <= kDecimalPrecisionMax;
  if (may_be_decimal && scale_ == 0 && !Has(kBeyondBigInt)) return {{TypeKind::kBigInt}};
  if (!Has(kBeyondDouble) && (!may_be_decimal || scale_ > kWrittenScaleMax)) {
    return {{TypeKind::kDouble}};
  }
  if (!may_be_decimal) return {.why_text = "no numeric type holds all its numbers exactly"};
  return {HiveType::Decimal(
      digits + 2 <= kNarrowPrecision ? kNarrowPrecision : kDecimalPrecisionMax, scale_)};
}

ScalarShape::Verdict ScalarShape::DecideTime(const Spelling& spelling) const {
  if (Has(kNeedsOrder) && Order(spelling) == DateOrder::kUnknown) {
    return {.why_text = Has(kNotDayFirst)
                            ? "some of its dates have the day first and some the month"
                            : "its dates may have the day or the month first. Say which with "
                              "--date-order dmy or mdy"};
  }
  if (Has(kOffset) && spelling.zone.empty()) {
    return {.why_text = "its times have a zone. For timestamps, add --to-zone UTC or another zone"};
  }
  return {{Has(kClock) ? TypeKind::kTimestamp : TypeKind::kDate}};
}

}  // namespace forage
