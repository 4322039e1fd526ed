#include "formats/infer/scalar_appender.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "formats/json/json_parser.h"
#include "formats/text/delimited_values.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

template <typename Integer>
bool AppendWhole(const NumberText& number, ColumnBuilder& column) {
  const std::optional<Int128> value = number.Unscaled(kDecimalPrecisionMax, 0);
  if (!value || static_cast<Integer>(*value) != *value) return false;
  column.Append(static_cast<Integer>(*value));
  return true;
}

template <typename Floating>
bool AppendFloating(const NumberText& number, bool may_round, ColumnBuilder& column) {
  const std::optional<Floating> value = number.Nearest<Floating>();
  if (!value || !(may_round || number.IsShortestFormOf(*value) || number.IsLongFormOf(*value))) {
    return false;
  }
  column.Append(*value);
  return true;
}

[[gnu::noinline]] bool AppendRounded(std::string_view text, ColumnBuilder& column) {
  const std::optional<NumberText> number = ScanNumber(text);
  return number && AppendFloating<double>(*number, true, column);
}

bool AppendNonFinite(std::string_view text, ColumnBuilder& column) {
  const std::optional<double> value = ScanNonFinite(text);
  if (!value || !column.type().IsFloating()) return false;
  column.type().kind == TypeKind::kDouble ? column.Append(*value)
                                          : column.Append(static_cast<float>(*value));
  return true;
}

bool AppendTruth(std::string_view text, ColumnBuilder& column) {
  return AppendParsed(text == "1" ? "true" : text == "0" ? "false" : text, column);
}

}  // namespace

Error Misfit(const TextValue& value, const ValuePlan& plan, std::string fix) {
  ByteBuffer json;
  if (value.IsContainer()) value.AppendJson(json);
  if (fix.empty() && !value.IsContainer() && !plan.wider_type.empty()) {
    fix = plan.is_strict ? fmt::format(
                               "widen it with ALTER TABLE ... CHANGE `{0}` `{0}` {1} "
                               "(and CASCADE if the table has partitions), or mend the value",
                               plan.path, plan.wider_type)
                         : fmt::format("give --type '{}={}'", plan.path, plan.wider_type);
  } else if (fix.empty()) {
    const bool is_word = !value.IsContainer() && !plan.type.IsText() && !ScanNumber(value.text);
    fix = is_word ? "mend the value, or say how the source spells with --null or --decimal-mark"
                  : "widen the column with ALTER TABLE, or mend the value";
  }
  return Error(
      {.place = "column " + plan.path,
       .cause = fmt::format("the type {} cannot hold the value {} exactly", plan.type.ToString(),
                            Quoted(value.IsContainer() ? json.view() : value.text)),
       .fix = std::move(fix)});
}

// The commonest values take this short way. False if it has appended nothing.
bool ScalarAppender::AppendUsual(const TextValue& value, const ValuePlan& plan,
                                 ColumnBuilder& column) {
  const TypeKind kind = plan.type.kind;
  if (kind == TypeKind::kString) {
    column.AppendBytes(value.text);
    return true;
  }
  if (kind == TypeKind::kDate || kind == TypeKind::kTimestamp)
    return AppendTime(value, plan, column);
  if (kind == TypeKind::kDouble && !plan.is_strict) return AppendRounded(value.text, column);
  if (kind != TypeKind::kBigInt && kind != TypeKind::kInt && kind != TypeKind::kDecimal)
    return false;
  const std::optional<NumberText> number = ScanNumber(value.text);
  if (!number || IsCode(*number)) return false;
  constexpr int kSafeIntDigits = 9;
  const std::optional<std::int64_t> unscaled =
      kind == TypeKind::kDecimal
          ? number->UsualUnscaled(plan.type.precision, plan.type.scale)
          : number->UsualUnscaled(kind == TypeKind::kInt ? kSafeIntDigits : kDecimalPrecisionMax,
                                  0);
  if (!unscaled) return false;
  if (kind == TypeKind::kBigInt) {
    column.Append(*unscaled);
  } else if (kind == TypeKind::kDecimal) {
    column.Append<Int128>(*unscaled);
  } else {
    column.Append(static_cast<std::int32_t>(*unscaled));
  }
  return true;
}

void ScalarAppender::AppendAny(const TextValue& value, const ValuePlan& plan,
                               ColumnBuilder& column) {
  const HiveType& type = plan.type;
  bool fits = false;
  if (spelling_.has_raw_bytes) {
    if (type.kind == TypeKind::kBinary) return column.AppendBytes(value.text);
    if (!IsValidUtf8(value.text)) throw WrongEncoding().At("column " + plan.path);
  }
  if (type.IsText()) {
    fits = AppendText(value, column);
  } else if (value.IsContainer()) {
    fits = false;
  } else if (type.IsNumeric()) {
    fits = AppendNumber(value, plan, column);
  } else if (type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp) {
    fits = AppendTime(value, plan, column);
  } else if (type.kind == TypeKind::kBoolean) {
    fits = AppendTruth(TypedText(value), column);
  } else if (type.kind == TypeKind::kBinary) {
    fits = AppendBinary(value.text, column);
  }
  if (fits) return;
  if (value.kind == TextValue::Kind::kCell && !type.IsText() && TypedText(value).empty()) {
    return column.AppendNull();
  }
  throw Misfit(value, plan, type.kind == TypeKind::kBinary ? "write binary values in base64" : "");
}

bool ScalarAppender::AppendText(const TextValue& value, ColumnBuilder& column) {
  std::string_view text = value.text;
  if (value.IsContainer()) {
    text_room_.Truncate(0);
    value.AppendJson(text_room_);
    text = text_room_.view();
  }
  const HiveType& type = column.type();
  if (type.kind == TypeKind::kChar) text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (type.kind != TypeKind::kString && std::cmp_greater(CountCharacters(text), type.length)) {
    return false;
  }
  column.AppendBytes(text);
  return true;
}

// Text that is not base64 gives other text when it is decoded and encoded again.
bool ScalarAppender::AppendBinary(std::string_view base64, ColumnBuilder& column) {
  AppendBase64OrBytes(base64, column);
  text_room_.Truncate(0);
  AppendBase64(column.BytesAt(column.size() - 1), text_room_);
  if (text_room_.view() == base64) return true;
  column.RemoveLast();
  return false;
}

bool ScalarAppender::AppendNumber(const TextValue& value, const ValuePlan& plan,
                                  ColumnBuilder& column) {
  std::string_view text = TypedText(value);
  if (MayBeGrouped(value, spelling_))
    text = number_room_ = WithoutGrouping(text, spelling_.decimal_mark).value_or("");
  const std::optional<NumberText> number = ScanNumber(text);
  if (!number) return AppendNonFinite(TypedText(value), column);
  if (value.kind != TextValue::Kind::kNumber && plan.is_strict && IsCode(*number)) {
    throw Misfit(value, plan,
                 fmt::format("make the column STRING, or take it as a number with --type '{}={}'",
                             plan.path, plan.type.ToString()));
  }
  switch (plan.type.kind) {
    case TypeKind::kTinyInt:
      return AppendWhole<std::int8_t>(*number, column);
    case TypeKind::kSmallInt:
      return AppendWhole<std::int16_t>(*number, column);
    case TypeKind::kInt:
      return AppendWhole<std::int32_t>(*number, column);
    case TypeKind::kBigInt:
      return AppendWhole<std::int64_t>(*number, column);
    case TypeKind::kFloat:
      return AppendFloating<float>(*number, !plan.is_strict, column);
    case TypeKind::kDouble:
      return AppendFloating<double>(*number, !plan.is_strict, column);
    default:
      const std::optional<Int128> unscaled = number->Unscaled(plan.type.precision, plan.type.scale);
      if (unscaled) column.Append(*unscaled);
      return unscaled.has_value();
  }
}

[[gnu::noinline]] bool ScalarAppender::AppendTime(const TextValue& value, const ValuePlan& plan,
                                                  ColumnBuilder& column) {
  const std::optional<TimeText> written = ScanTime(TypedText(value));
  if (!written) return false;
  std::optional<Timestamp> time = written->WallClock(plan.date_order);
  if (!time && written->needs_order && plan.date_order == DateOrder::kUnknown) {
    throw Misfit(value, plan, "say if its day or its month is first with --date-order dmy or mdy");
  }
  if (!time) return false;
  if (written->offset_seconds) {
    if (spelling_.zone.empty()) {
      throw Misfit(value, plan, "it keeps no zone, so name the one to convert to with --to-zone");
    }
    time = clock_.At({time->seconds - *written->offset_seconds, time->nanos});
  }
  if (plan.type.kind == TypeKind::kTimestamp) {
    column.Append(time->ToNanos());
    return true;
  }
  if (time->SecondOfDay() != 0 || time->nanos != 0) return false;
  column.Append(time->Days());
  return true;
}

}  // namespace forage
