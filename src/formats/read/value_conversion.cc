#include "formats/read/value_conversion.h"

#include <array>
#include <cmath>

#include "types/timestamp_cast.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

constexpr int kDigitsOfNanos = 9;

bool IsDateOrTimestamp(const HiveType& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp;
}

bool StandsForNumber(const HiveType& type) {
  return type.IsNumeric() || type.kind == TypeKind::kBoolean || type.kind == TypeKind::kTimestamp;
}

template <typename Integer>
bool AppendIfInRange(std::int64_t value, ColumnBuilder& to) {
  if (std::in_range<Integer>(value)) to.Append(static_cast<Integer>(value));
  return std::in_range<Integer>(value);
}

// A value's text, without a decimal's trailing zeros.
class PrintedValue {
 public:
  explicit PrintedValue(double value) : text_(room_.data(), WriteDouble(value, room_.data())) {}
  PrintedValue(const ColumnView& column, std::int64_t row)
      : text_(room_.data(), WriteScalar(column, row, room_.data())) {
    if (column.kind() != TypeKind::kDecimal || column.type().scale == 0) return;
    text_ = text_.substr(0, text_.find_last_not_of('0') + 1);
    if (text_.ends_with('.')) text_.remove_suffix(1);
  }
  PrintedValue(const PrintedValue&) = delete;
  PrintedValue& operator=(const PrintedValue&) = delete;

  std::string_view text() const { return text_; }

 private:
  std::array<char, kScalarTextMaxBytes> room_;
  std::string_view text_;
};

// Digits past the ninth are dropped.
std::optional<Int128> NanosOfSeconds(std::string_view text) {
  constexpr int kScale = 26;  // That leaves enough digits for the seconds of 10,000 years.
  const std::optional<Int128> exact = ParseDecimal(text, kDecimalPrecisionMax, kScale);
  return exact ? std::optional(*exact / PowerOfTen(kScale - kDigitsOfNanos)) : std::nullopt;
}

}  // namespace

bool ValueConverter::CanConvert(const HiveType& from, const HiveType& to) const {
  return from.IsText() || from.kind == TypeKind::kBinary || to.IsText() ||
         (from.IsNumeric() && to.IsNumeric()) ||
         (IsDateOrTimestamp(from) && IsDateOrTimestamp(to)) ||
         (rules_ != Conversions::kParquet && StandsForNumber(from) && StandsForNumber(to));
}

bool ValueConverter::AppendText(const HiveType& from, std::string_view text,
                                ColumnBuilder& to) const {
  const HiveType& type = to.type();
  if (rules_ == Conversions::kOrc && (type.IsInteger() || type.kind == TypeKind::kBoolean)) {
    const auto number = text.find('.') == std::string_view::npos ? ParseBigInt(text) : std::nullopt;
    if (!number || type.IsInteger()) return number && AppendParsed(text, to);
    to.AppendBoolean(*number != 0);
    return true;
  }
  if (rules_ != Conversions::kSerDe || !from.IsText()) return AppendParsed(text, to);
  if (type.kind == TypeKind::kBoolean) {
    to.AppendBoolean(!text.empty());
    return true;
  }
  if (!IsDateOrTimestamp(type)) return AppendParsed(text, to);
  const std::optional<Timestamp> time = CastTextToTimestamp(text);
  if (time) type.kind == TypeKind::kDate ? to.Append(time->Days()) : to.Append(time->ToNanos());
  return time.has_value();
}

bool ValueConverter::AppendValue(const ColumnView& from, std::int64_t row, ColumnBuilder& to) {
  if (to.type().IsText()) return AppendAsText(from, row, to);
  switch (from.kind()) {
    case TypeKind::kBoolean:
      return AppendInteger(from.Boolean(row) ? 1 : 0, to);
    case TypeKind::kTinyInt:
      return AppendInteger(from.Value<std::int8_t>(row), to);
    case TypeKind::kSmallInt:
      return AppendInteger(from.Value<std::int16_t>(row), to);
    case TypeKind::kInt:
      return AppendInteger(from.Value<std::int32_t>(row), to);
    case TypeKind::kBigInt:
      return AppendInteger(from.Value<std::int64_t>(row), to);
    case TypeKind::kDecimal:
      return AppendDecimal(from, row, to);
    case TypeKind::kDate:
      to.Append(Timestamp{from.Value<std::int32_t>(row) * kSecondsPerDay}.ToNanos());
      return true;
    case TypeKind::kTimestamp:
      return AppendTimestamp(from.TimestampAt(row), to);
    default:
      return AppendFloating(from, row, to);
  }
}

bool ValueConverter::AppendAsText(const ColumnView& from, std::int64_t row,
                                  ColumnBuilder& to) const {
  if (from.kind() == TypeKind::kBoolean && rules_ != Conversions::kParquet) {
    return AppendParsed(from.Boolean(row) ? "TRUE" : "FALSE", to);
  }
  const PrintedValue value(from, row);
  if (rules_ == Conversions::kOrc && from.kind() == TypeKind::kTimestamp &&
      from.TimestampAt(row).nanos == 0) {
    return AppendParsed(std::string(value.text()) + ".0", to);
  }
  return AppendParsed(value.text(), to);
}

bool ValueConverter::AppendInteger(std::int64_t value, ColumnBuilder& to) {
  constexpr Int128 kNanosPerMillisecond = 1'000'000;
  switch (to.type().kind) {
    case TypeKind::kBoolean:
      to.AppendBoolean(value != 0);
      return true;
    case TypeKind::kTinyInt:
      return AppendIfInRange<std::int8_t>(value, to);
    case TypeKind::kSmallInt:
      return AppendIfInRange<std::int16_t>(value, to);
    case TypeKind::kInt:
      return AppendIfInRange<std::int32_t>(value, to);
    case TypeKind::kBigInt:
      return AppendIfInRange<std::int64_t>(value, to);
    case TypeKind::kFloat:
      to.Append(static_cast<float>(value));
      return true;
    case TypeKind::kDouble:
      to.Append(static_cast<double>(value));
      return true;
    case TypeKind::kTimestamp:
      return AppendInstant(value * kNanosPerMillisecond, to);
    default:
      return AppendParsed(std::to_string(value), to);
  }
}

bool ValueConverter::AppendFloating(const ColumnView& from, std::int64_t row, ColumnBuilder& to) {
  const HiveType& type = to.type();
  const double value =
      from.kind() == TypeKind::kFloat ? from.Value<float>(row) : from.Value<double>(row);
  if (type.IsInteger() || type.kind == TypeKind::kBoolean) {
    if (std::abs(value) < 0x1p63) return AppendInteger(static_cast<std::int64_t>(value), to);
    return false;
  }
  if (type.kind == TypeKind::kTimestamp) {
    return AppendInstant(NanosOfSeconds(PrintedValue(value).text()), to);
  }
  if (type.kind == TypeKind::kFloat) {
    to.Append(static_cast<float>(value));
  } else if (type.kind == TypeKind::kDouble && rules_ != Conversions::kOrc) {
    to.Append(value);
  } else {
    return AppendParsed(PrintedValue(from, row).text(), to);  // So ORC's float 0.1 stays 0.1.
  }
  return true;
}

bool ValueConverter::AppendDecimal(const ColumnView& from, std::int64_t row, ColumnBuilder& to) {
  if (to.type().kind == TypeKind::kBoolean) {
    to.AppendBoolean(from.Value<Int128>(row) != 0);
    return true;
  }
  const PrintedValue value(from, row);
  if (to.type().kind != TypeKind::kTimestamp) return AppendParsed(value.text(), to);
  return AppendInstant(NanosOfSeconds(value.text()), to);
}

bool ValueConverter::AppendTimestamp(Timestamp time, ColumnBuilder& to) {
  const HiveType& type = to.type();
  if (type.kind == TypeKind::kDate) {
    to.Append(time.Days());
    return true;
  }
  // Java counts the seconds on the hybrid calendar.
  const std::int64_t days = ToHybridCalendar(time.Days()).value_or(time.Days());
  const std::int64_t seconds =
      clock_.Zone().ToUtc({days * kSecondsPerDay + time.SecondOfDay()}).seconds;
  if (type.IsInteger() || type.kind == TypeKind::kBoolean) return AppendInteger(seconds, to);
  const double number = static_cast<double>(seconds) + time.nanos / 1e9;
  return AppendParsed(PrintedValue(number).text(), to);
}

bool ValueConverter::AppendInstant(std::optional<Int128> nanos, ColumnBuilder& to) {
  if (!nanos) return false;
  const Timestamp instant = Timestamp::FromNanos(*nanos);
  if (!IsPlausibleTime(instant.seconds)) return false;
  const Timestamp time = FromHybridCalendar(clock_.At(instant));
  if (time.Days() < DaysFromCivil({1, 1, 1}) || time.Days() > DaysFromCivil({9999, 12, 31})) {
    return false;
  }
  to.Append(time.ToNanos());
  return true;
}

}  // namespace forage
