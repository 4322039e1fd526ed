#include "compat/sqoop/folder/value_steps.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "compat/sqoop/text/sqoop_encoder.h"
#include "types/column_builder.h"
#include "types/exact_conversion.h"
#include "types/stream.h"
#include "types/time_zone.h"
#include "types/value_format.h"
#include "types/value_parse.h"
#include "types/whole_number.h"

namespace forage {
namespace {

constexpr std::int64_t kNanosPerMilli = 1'000'000;

// `append` gets each value that is not NULL.
template <typename Append>
ValueStep EachValue(const HiveType& result, const std::string& name, const Append& append) {
  return {result, [=](const ColumnView& column, std::int64_t rows, std::int64_t first_row) {
            ColumnBuilder builder(result);
            std::int64_t row = 0;
            try {
              for (; row < rows; ++row) {
                column.IsNull(row) ? builder.AppendNull() : append(column, row, builder);
              }
            } catch (const Error& error) {
              error.ThrowAt(RowPlace(first_row + row, name));
            }
            return builder.Finish();
          }};
}

ValueStep SqoopTextStep(const Column& to) {
  return EachValue(to.type, to.name, [](const auto& column, std::int64_t row, ColumnBuilder& out) {
    const std::size_t start = out.bytes().size();
    AppendSqoopText(column, row, out.bytes());
    const HiveType& type = out.type();
    if (type.kind != TypeKind::kString) {
      const std::string_view text = out.bytes().view().substr(start);
      if ((std::ssize(text) > type.length &&
           std::cmp_greater(CountCharacters(text), type.length)) ||
          (type.kind == TypeKind::kChar && text.ends_with(' '))) {
        throw Error({.cause = fmt::format("the column's type {} cannot hold the value {} exactly",
                                          type.ToString(), Quoted(text)),
                     .fix = "widen the column"});
      }
    }
    out.EndValue();
  });
}

// By its digits, as when Hive reads Sqoop's text: 1.1 stays 1.1.
ValueStep WiderFloatStep(const Column& to) {
  return EachValue(to.type, to.name, [](const ColumnView& column, std::int64_t row, auto& out) {
    std::array<char, kScalarTextMaxBytes> text;
    double value = 0;
    std::from_chars(text.data(),
                    std::to_chars(text.begin(), text.end(), column.Value<float>(row)).ptr, value);
    out.Append(value);
  });
}

TimeZone NamedZone(const std::string& name) {
  return TimeZone::Find(name).value_or(TimeZone::Utc());
}

ValueStep ToMillisStep(const Column& to, const TimeZone& zone) {
  return EachValue(to.type, to.name, [zone](const ColumnView& column, std::int64_t row, auto& out) {
    const Timestamp time = column.kind() == TypeKind::kDate
                               ? Timestamp{column.Value<std::int32_t>(row) * kSecondsPerDay}
                               : column.TimestampAt(row);
    const Timestamp utc = zone.ToUtc(time);
    if (time.nanos % kNanosPerMilli != 0 || zone.ToWallClock(utc) != time) {
      throw Error({.cause = fmt::format("milliseconds in this time zone cannot hold {} exactly",
                                        Quoted(ScalarText(column, row))),
                   .fix = "declare the column as TIMESTAMP, or take its text with "
                          "--map-column-java NAME=String"});
    }
    out.Append(static_cast<std::int64_t>(utc.ToNanos() / kNanosPerMilli));
  });
}

Timestamp WallClockOfMillis(std::int64_t millis, const TimeZone& zone) {
  return zone.ToWallClock(Timestamp::FromNanos(Int128{millis} * kNanosPerMilli));
}

// As MySQL prints it: 1, 0.0001, 1e21.
template <typename Floating>
std::string MysqlFloatText(Floating value) {
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-15 && std::abs(value) < 1e15);
  std::array<char, kScalarTextMaxBytes> text;
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return ReplaceAll({text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr}, "+",
                    "");
}

}  // namespace

ValueStep ConversionStep(const HiveType& from, const Column& to, const std::string& timezone) {
  const TypeKind kind = to.type.kind;
  if (to.type.IsText() && !from.IsNested()) return SqoopTextStep(to);
  if (from.kind == TypeKind::kFloat && kind == TypeKind::kDouble) return WiderFloatStep(to);
  if ((from.kind == TypeKind::kDate || from.kind == TypeKind::kTimestamp) &&
      kind == TypeKind::kBigInt) {
    return ToMillisStep(to, NamedZone(timezone));
  }
  if (!MayConvert(from, to.type)) {
    throw Error({.place = "column " + to.name,
                 .cause = fmt::format("the type {} cannot hold the source's {}", to.type.ToString(),
                                      from.ToString()),
                 .fix = "give it another type, or convert it in --query"});
  }
  return {to.type, [to](const ColumnView& column, std::int64_t rows, std::int64_t first_row) {
            return ConvertExactly(column, rows, to, first_row);
          }};
}

ValueStep FromMillisStep(const std::string& name, const std::string& timezone) {
  const TimeZone zone = NamedZone(timezone);
  return EachValue({TypeKind::kTimestamp}, name,
                   [zone](const ColumnView& column, std::int64_t row, auto& out) {
                     out.Append(WallClockOfMillis(column.Value<std::int64_t>(row), zone).ToNanos());
                   });
}

ValueStep TimeOfDayToMillisStep(const std::string& name, const std::string& timezone) {
  const TimeZone zone = NamedZone(timezone);
  return EachValue(
      {TypeKind::kBigInt}, name, [=](const ColumnView& column, std::int64_t row, auto& out) {
        const std::string text(column.Bytes(row));
        const auto time =
            text.starts_with('-') ? std::nullopt : ParseTimestamp("1970-01-01 " + text);
        if (!time || time->Days() != 0 || time->nanos % kNanosPerMilli != 0) {
          throw Error(
              {.cause = "Sqoop's milliseconds of a day cannot hold the time " + Quoted(text),
               .fix = fmt::format("add --map-column-java {}=String", name)});
        }
        out.Append(static_cast<std::int64_t>(zone.ToUtc(*time).ToNanos() / kNanosPerMilli));
      });
}

ValueStep TimeOfDayFromMillisStep(const std::string& name, const std::string& timezone) {
  const TimeZone zone = NamedZone(timezone);
  return EachValue(
      {TypeKind::kString}, name, [zone](const ColumnView& column, std::int64_t row, auto& out) {
        const auto millis = column.Value<std::int64_t>(row);
        const Timestamp time = WallClockOfMillis(millis, zone);
        if (time.Days() != 0) {
          throw Error(
              {.cause = fmt::format("{} milliseconds are no time of day in this time zone", millis),
               .fix = "set timezone to the zone in which Sqoop ran"});
        }
        std::array<char, kScalarTextMaxBytes> room;
        const std::string_view text(room.data(), WriteTimestamp(time, room.data()));
        out.AppendBytes(text.substr(text.find(' ') + 1));
      });
}

ValueStep DriverTextStep(const HiveType& from, const std::string& name) {
  const Column text = {name, {TypeKind::kString}};
  if (from.kind == TypeKind::kBinary) {
    return {text.type, [text](const ColumnView& column, std::int64_t rows, std::int64_t first_row) {
              return ConvertExactly(column, rows, text, first_row);
            }};
  }
  if (!from.IsFloating() && from.kind != TypeKind::kBoolean) return SqoopTextStep(text);
  return EachValue(text.type, name, [](const ColumnView& column, std::int64_t row, auto& out) {
    if (column.kind() == TypeKind::kBoolean)
      return out.AppendBytes(column.Boolean(row) ? "1" : "0");
    out.AppendBytes(column.kind() == TypeKind::kFloat ? MysqlFloatText(column.Value<float>(row))
                                                      : MysqlFloatText(column.Value<double>(row)));
  });
}

ValueStep FlagStep(const std::string& name) {
  return EachValue({TypeKind::kBoolean}, name, [](const auto& column, std::int64_t row, auto& out) {
    const std::int64_t value = IntegerAt(column, row);
    if (value != 0 && value != 1) {
      throw Error({.cause = fmt::format("the TINYINT(1) value {} is neither true nor false", value),
                   .fix = "add tinyInt1isBit=false to the JDBC URL"});
    }
    out.AppendBoolean(value == 1);
  });
}

ValueStep WholeTimeStep() {
  return EachValue({TypeKind::kString}, "", [](const auto& column, std::int64_t row, auto& out) {
    const std::string_view text = column.Bytes(row);
    const std::size_t last = text.find_last_not_of('0');
    out.AppendBytes(text[last] == '.' ? text.substr(0, last) : text);
  });
}

ValueStep DelimiterStep(const std::string& replacement) {
  return EachValue({TypeKind::kString}, "",
                   [replacement](const ColumnView& column, std::int64_t row, ColumnBuilder& out) {
                     const std::string_view text = column.Bytes(row);
                     std::size_t start = 0;
                     for (std::size_t at = 0; at < text.size(); ++at) {
                       if (text[at] != '\n' && text[at] != '\r' && text[at] != '\1') continue;
                       out.bytes().Append(text.substr(start, at - start));
                       out.bytes().Append(replacement);
                       start = at + 1;
                     }
                     out.AppendBytes(text.substr(start));
                   });
}

}  // namespace forage
