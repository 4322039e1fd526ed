#include "formats/json/json_scalars.h"

#include <charconv>
#include <string>

#include "base/text.h"
#include "formats/text/delimited_values.h"
#include "types/value_parse.h"

namespace forage {
namespace {

bool AppendOpenXInteger(std::string_view text, ColumnBuilder& column) {
  if (!text.starts_with("0x") && !text.starts_with("0X")) {
    return text.find('.') == std::string_view::npos && AppendParsed(text, column);
  }
  std::int64_t number = 0;
  const auto result = std::from_chars(text.data() + 2, text.data() + text.size(), number, 16);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() &&
         AppendParsed(std::to_string(number), column);
}

// Jackson drops the fraction of a number in any notation.
bool AppendTruncatedInteger(std::string_view text, ColumnBuilder& column) {
  if (AppendParsed(text, column)) return true;
  constexpr int kScale = 18;
  const auto unscaled = ParseDecimal(text, kDecimalPrecisionMax, kScale);
  if (!unscaled) return false;
  const Int128 whole = *unscaled / PowerOfTen(kScale);
  return whole == static_cast<std::int64_t>(whole) &&
         AppendParsed(std::to_string(static_cast<std::int64_t>(whole)), column);
}

}  // namespace

JsonScalars::Outcome JsonScalars::Append(std::string_view text, ColumnBuilder& column) {
  const auto or_misfit = [](bool fits) { return fits ? Outcome::kAppended : Outcome::kMisfit; };
  const auto or_null = [](bool fits) { return fits ? Outcome::kAppended : Outcome::kNull; };
  if (column.type().IsInteger()) {
    return or_misfit(is_openx_ ? AppendOpenXInteger(text, column)
                               : AppendTruncatedInteger(text, column));
  }
  switch (column.type().kind) {
    case TypeKind::kBoolean:
      column.AppendBoolean(EqualsIgnoreCase(text, "true"));
      return Outcome::kAppended;
    case TypeKind::kBinary:
      AppendBase64OrBytes(text, column);
      return Outcome::kAppended;
    case TypeKind::kDecimal:
      return or_null(AppendParsed(text, column));
    case TypeKind::kDate:
      return is_openx_ ? or_null(AppendParsed(text.substr(0, text.find_first_of(" T")), column))
                       : or_misfit(AppendParsed(text, column));
    case TypeKind::kTimestamp: {
      auto time = is_openx_ ? ParseOpenXTimestamp(text) : timestamps_.Parse(text);
      if (!time) time = ParseTimestamp(ReplaceAll(text, "T", " "));
      if (time) column.Append(time->ToNanos());
      return or_misfit(time.has_value());
    }
    default:
      return or_misfit(AppendParsed(text, column));
  }
}

// Hive's own form; ISO 8601, where an offset gives the time in UTC; or seconds since 1970, which
// are milliseconds when there are thirteen digits or more.
std::optional<Timestamp> JsonScalars::ParseOpenXTimestamp(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    constexpr int kDigitsMax = 21;
    const bool is_millis = text.size() >= 13 && text.find('.') == std::string_view::npos;
    const auto nanos = ParseDecimal(text, kDigitsMax, is_millis ? 6 : 9);
    if (!nanos || !IsPlausibleTime(Timestamp::FromNanos(*nanos).seconds)) return std::nullopt;
    return clock_.At(Timestamp::FromNanos(*nanos));
  }
  if (const auto time = ParseTimestamp(text)) return time;
  const std::size_t zone_start = std::min(text.find_first_of("Z+-", colon), text.size());
  std::string_view zone = text.substr(zone_start);
  const auto offset_seconds = zone.empty() ? 0 : TakeZoneOffset(zone);
  auto time = ParseTimestamp(ReplaceAll(text.substr(0, zone_start), "T", " "));
  if (!time || !offset_seconds || !zone.empty()) return std::nullopt;
  time->seconds -= *offset_seconds;
  return time;
}

}  // namespace forage
