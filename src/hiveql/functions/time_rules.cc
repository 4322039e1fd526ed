#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/rule.h"

// The dates and times of Hive 4 and Spark.
namespace forage::hiveql {
namespace builders {
namespace {

// The function that gives each field, and the field's names.
constexpr auto kTimeFields = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"year", "year y years yr yrs"},
    {"quarter", "quarter qtr"},
    {"month", "month mon mons months"},
    {"weekofyear", "week w weeks"},
    {"day", "day d days"},
    {"dayofweek", "dayofweek dow"},
    {"dayofyear", "doy"},
    {"hour", "hour h hours hr hrs"},
    {"minute", "minute m min mins minutes"},
    {"second", "second s sec seconds secs"},
});

Typed OfDatePart(const RuleCall& call) {
  const std::string field = ToLower(ConstantText(call, 0));
  const Typed& given = call.arguments[1];
  const Typed time = given.type.IsText() ? TryCast(given, {TypeKind::kTimestamp}) : given;
  if (field == "yearofweek" || field == "dayofweek_iso" || field == "dow_iso") {
    const Typed date = CallScalar("to_date", {time});
    return Composed((field == "yearofweek" ? "isoyear(" : "isodow(") + date.sql + ")::INTEGER",
                    {TypeKind::kInt}, {date});
  }
  for (const auto& [function, names] : kTimeFields) {
    if (std::ranges::count(Split(names, ' '), field) == 0) continue;
    if (function != "second") return CallScalar(function, {time});
    return CallNative("second_with_micros", {Cast(time, {TypeKind::kTimestamp})},
                      HiveType::Decimal(8, 6));
  }
  throw Error({.cause = Quoted(field) + " is not a field of a time",
               .fix = "use YEAR, QUARTER, MONTH, WEEK, DAY, DOW, DOY, HOUR, MINUTE or SECOND"});
}

Typed OfDateByPattern(const RuleCall& call) {
  return Cast(CallScalar("to_timestamp", call.arguments), {TypeKind::kDate});
}

Typed OfStrictTimestamp(const RuleCall& call) {
  return TryCast(call.arguments[0], {TypeKind::kTimestamp});
}

constexpr auto kLaterTimeRules = std::to_array<FunctionRule>({
    {"current_timezone", "", "string"},
    {"date_from_unix_date", "int", "date", "make_date({0})"},
    {"date_part datepart extract", "string, primitive", "int, or a decimal for seconds", "",
     OfDatePart},
    {"date_trunc", "string, iso_timestamp", "timestamp"},
    {"dayofyear", "iso_date", "int", "dayofyear({0})::INTEGER"},
    {"make_date", "int, int, int", "date"},
    {"make_timestamp", "int, int, int, int, int, double", "timestamp"},
    {"timestamp_micros", "bigint", "timestamp"},
    {"timestamp_millis", "bigint", "timestamp"},
    {"timestamp_seconds", "number", "timestamp", "", OfStrictTimestamp},
    {"timestampadd", "string, int, iso_timestamp", "timestamp"},
    {"timestampdiff", "string, iso_timestamp, iso_timestamp", "bigint"},
    {"to_date", "primitive, string", "date", "", OfDateByPattern},
    {"to_timestamp try_to_timestamp", "primitive", "timestamp", "", OfStrictTimestamp},
    {"to_timestamp try_to_timestamp", "string, string", "timestamp"},
    {"to_timestamp try_to_timestamp", "iso_timestamp, string", "timestamp", "{0}"},
    {"unix_date", "iso_date", "int", "({0} - DATE '1970-01-01')::INTEGER"},
    {"unix_micros", "iso_timestamp", "bigint"},
    {"unix_millis to_epoch_milli", "iso_timestamp", "bigint"},
    {"unix_seconds", "iso_timestamp", "bigint"},
    {"weekday", "iso_date", "int", "isodow({0})::INTEGER - 1"},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> LaterTimeRules() { return builders::kLaterTimeRules; }

}  // namespace forage::hiveql
