#include "connectors/mysql/write/cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "connectors/mysql/write/digits.h"
#include "connectors/mysql/write/json_document.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

constexpr const char* kWidenColumn = "widen the column in MySQL, or correct the value";
constexpr const char* kRoundFirst = "widen the column in MySQL, or round the value with --query";
constexpr const char* kChangeType = "correct the value, or change the column's type";

// A value on its way into a column.
struct Cell {
  std::string_view text;
  const TargetColumn& column;

  // `why` may hold {}, for the column's type.
  [[noreturn]] void Refuse(std::string_view why, std::string fix) const {
    throw Error(
        {.cause = fmt::format("the value {} {}", Quoted(text), ReplaceAll(why, "{}", column.type)),
         .fix = std::move(fix)});
  }
  [[noreturn]] void RefuseRange() const { Refuse("is out of the range of {}", kWidenColumn); }
  [[noreturn]] void RefuseRounding() const { Refuse("would be rounded by {}", kRoundFirst); }
};

Digits NumberIn(const Cell& cell) {
  std::optional<Digits> number = Digits::Parse(cell.text);
  if (!number && cell.column.bits > 0 && cell.column.bits <= 8) {
    if (EqualsIgnoreCase(cell.text, "true")) return {.significant = "1"};
    if (EqualsIgnoreCase(cell.text, "false")) return {};
  }
  if (!number) cell.Refuse("is not a number that {} can hold", kChangeType);
  if (cell.column.is_unsigned && number->IsBelowZero()) cell.RefuseRange();
  return *std::move(number);
}

Int128 IntegerIn(const Cell& cell) {
  constexpr int kIntegerDigitsMax = 20;
  if (const auto plain = ParseInteger(cell.text)) return *plain;
  const Digits number = NumberIn(cell);
  if (number.exponent < 0) cell.RefuseRounding();
  if (number.WholeDigits() > kIntegerDigitsMax) cell.RefuseRange();
  Int128 size = 0;
  for (const char digit : number.significant) size = size * 10 + (digit - '0');
  return (number.is_negative ? -size : size) * PowerOfTen(static_cast<int>(number.exponent));
}

void AppendIntegerCell(const Cell& cell, ByteBuffer& out) {
  const Int128 value = IntegerIn(cell);
  if (cell.column.kind == StoredKind::kYear) {
    if (value == 0) return out.Append("0000");  // "0" would be the year 2000.
    if (value < 1901 || value > 2155) cell.Refuse("is not a year from 1901 to 2155", kChangeType);
  } else {
    const Int128 count = Int128{1} << cell.column.bits;
    const Int128 lowest = cell.column.is_unsigned ? 0 : -count / 2;
    if (value < lowest || value >= lowest + count) cell.RefuseRange();
  }
  out.Keep(WriteDecimal(value, 0, out.Room(kScalarTextMaxBytes)));
}

void AppendDecimalCell(const Cell& cell, ByteBuffer& out) {
  const Digits number = NumberIn(cell);
  const int scale = cell.column.scale.value_or(0);
  if (number.WholeDigits() > cell.column.precision - scale) cell.RefuseRange();
  if (number.FractionDigits() > scale) cell.RefuseRounding();
  number.AppendPlain(out);
}

template <typename Floating>
void AppendFloatingCell(const Cell& cell, ByteBuffer& out) {
  const Digits number = NumberIn(cell);
  const std::optional<Floating> exact = number.Exactly<Floating>();
  if (!exact) cell.Refuse("cannot be held exactly by {}", kRoundFirst);
  const double value = *exact;
  if (const std::optional<int> scale = cell.column.scale;
      scale && number.FractionDigits() > *scale) {
    // MySQL's own rounding, whose results may lie a bit off the decimal number that they show.
    const double unit = std::pow(10.0, *scale);
    const double stored = std::floor(value) + std::rint((value - std::floor(value)) * unit) / unit;
    if (static_cast<Floating>(stored) != *exact) cell.RefuseRounding();
  }
  char* room = out.Room(kScalarTextMaxBytes);
  out.Keep(
      std::to_chars(room, room + kScalarTextMaxBytes, value, std::chars_format::scientific).ptr);
}

// Reads the parts of a date or a time. A mismatch makes the whole reading fail.
class TimeCursor {
 public:
  explicit TimeCursor(std::string_view text) : rest_(text) {}

  bool Take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void Expect(bool holds) { is_sound_ &= holds; }

  int Number(std::size_t length_min, std::size_t length_max) {
    int number = 0;
    std::size_t length = 0;
    for (; length < std::min(length_max, rest_.size()) && rest_[length] >= '0' &&
           rest_[length] <= '9';
         ++length) {
      number = number * 10 + (rest_[length] - '0');
    }
    rest_.remove_prefix(length);
    Expect(length >= length_min);
    return number;
  }

  CivilDate Date() {
    CivilDate date{.year = Number(4, 4)};
    const bool has_signs = Take('-') || Take('/');
    date.month = Number(has_signs ? 1 : 2, 2);
    Expect(!has_signs || Take('-') || Take('/'));
    date.day = Number(has_signs ? 1 : 2, 2);
    Expect(date.year > 0 && IsRealDate(date));
    return date;
  }

  // Hours and minutes, and perhaps seconds, as the time since midnight.
  Timestamp Clock(int hours_max) {
    const int hours = Number(1, 3);
    Expect(Take(':'));
    const int minutes = Number(2, 2);
    const bool has_seconds = Take(':');
    const int seconds = has_seconds ? Number(2, 2) : 0;
    Expect(hours <= hours_max && minutes < 60 && seconds < 60);
    Timestamp time{.seconds = hours * 3600 + minutes * 60 + seconds};
    if (has_seconds && Take('.')) {
      const std::size_t before = rest_.size();
      time.nanos = Number(1, 9);
      time.nanos *=
          static_cast<std::int32_t>(PowerOfTen(static_cast<int>(9 + rest_.size() - before)));
    }
    return time;
  }

  bool ReadAll() const { return is_sound_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

void CheckFraction(const Cell& cell, Timestamp time) {
  if (time.nanos == 0 || time.nanos % PowerOfTen(9 - cell.column.scale.value_or(0)) == 0) return;
  cell.Refuse("would be rounded by {}",
              "give the column more fractional digits (6 at most), or cut the value with --query");
}

void AppendDateCell(const Cell& cell, ByteBuffer& out) {
  TimeCursor in(cell.text);
  const CivilDate date = in.Date();
  Timestamp time = in.Take(' ') || in.Take('T') ? in.Clock(23) : Timestamp{};
  if (!in.ReadAll()) {
    cell.Refuse("is not a date that {} can hold", "write it as 2021-03-15 or 2021-03-15 03:04:05");
  }
  char* room = out.Room(kScalarTextMaxBytes);
  if (cell.column.kind == StoredKind::kDate) {
    if (time != Timestamp{}) {
      cell.Refuse("would lose its time of day in a date",
                  "make the column a DATETIME, or use to_date() in --query");
    }
    return out.Keep(WriteDate(DaysFromCivil(date), room));
  }
  CheckFraction(cell, time);
  time.seconds += DaysFromCivil(date) * kSecondsPerDay;
  out.Keep(WriteTimestamp(time, room));
}

void AppendTimeCell(const Cell& cell, ByteBuffer& out) {
  constexpr int kHoursMax = 838;
  TimeCursor in(cell.text);
  const bool has_minus = in.Take('-');
  const Timestamp time = in.Clock(kHoursMax);
  if (!in.ReadAll()) cell.Refuse("is not a time that {} can hold", "write it as 03:04:05");
  CheckFraction(cell, time);
  out.Keep(fmt::format_to(out.Room(kScalarTextMaxBytes), "{}{:02}:{:02}:{:02}.{:06}",
                          has_minus && time != Timestamp{} ? "-" : "", time.seconds / 3600,
                          time.seconds / 60 % 60, time.seconds % 60, time.nanos / 1000));
}

void CheckByteCount(const Cell& cell) {
  const std::int64_t size = std::ssize(cell.text);
  if (cell.column.bytes_max > 0 && size > cell.column.bytes_max) {
    cell.Refuse(fmt::format("has {}, too many for {{}}", Counted(size, "byte")), kWidenColumn);
  }
  if (cell.column.kind == StoredKind::kBinary && size != cell.column.bytes_max) {
    cell.Refuse("would be padded with zeros by {}", "make the column a VARBINARY");
  }
}

void CheckText(const Cell& cell, const Repertoire* repertoire) {
  const TargetColumn& column = cell.column;
  if (!IsValidUtf8(cell.text)) cell.Refuse("is not UTF-8 text", "make the column a BLOB");
  if (std::ssize(cell.text) > column.characters_max) {
    const auto count = static_cast<std::int64_t>(CountCharacters(cell.text));
    if (count > column.characters_max) {
      cell.Refuse(fmt::format("has {}, too many for {{}}", Counted(count, "character")),
                  "widen the column in MySQL, or cut the value with substr() in --query");
    }
  }
  if (std::ssize(cell.text) > column.bytes_max && column.charset.starts_with("utf8")) {
    CheckByteCount(cell);
  }
  if (column.kind == StoredKind::kChar && cell.text.ends_with(' ')) {
    cell.Refuse("would lose its final spaces in {}",
                "make the column a VARCHAR, or use rtrim() in --query");
  }
  const std::string_view lacked = repertoire != nullptr ? repertoire->FirstLacked(cell.text) : "";
  if (!lacked.empty()) {
    cell.Refuse(
        fmt::format("holds {}, which the character set {} lacks", Quoted(lacked), column.charset),
        "convert the column to utf8mb4");
  }
}

// The server lists a member's characters beyond the basic plane as '?'.
std::string AsListed(std::string_view member) {
  std::string listed;
  for (std::size_t at = 0; at < member.size(); ++at) {
    const bool is_long = static_cast<std::uint8_t>(member[at]) >= 0xF0;
    listed += is_long ? '?' : member[at];
    if (is_long) at += 3;
  }
  return listed;
}

void CheckMembers(const Cell& cell) {
  const std::vector<std::string>& members = cell.column.members;
  const bool is_set = cell.column.kind == StoredKind::kSet;
  if (is_set && cell.text.empty()) return;
  auto next = members.begin();
  for (const std::string& part :
       is_set ? Split(cell.text, ',') : std::vector{std::string(cell.text)}) {
    const std::string listed = AsListed(part);
    const auto is_it = [&](const std::string& member) {
      return member == part || member == listed;
    };
    next = std::find_if(next, members.end(), is_it);
    if (next != members.end()) {
      ++next;
    } else if (std::ranges::any_of(members, is_it)) {
      cell.Refuse("would be rearranged by the SET", "list each member once, in the column's order");
    } else {
      cell.Refuse(is_set ? "holds " + Quoted(part) + ", which is no member of the SET"
                         : "is no member of the ENUM",
                  NearNameHint(part, members, "add it to the column, or correct the value"));
    }
  }
}

}  // namespace

void AppendCell(std::string_view text, const TargetColumn& column, const Repertoire* repertoire,
                ByteBuffer& out, std::string* json_decimals) {
  const Cell cell{text, column};
  switch (column.kind) {
    case StoredKind::kInteger:
    case StoredKind::kBit:
    case StoredKind::kYear:
      return AppendIntegerCell(cell, out);
    case StoredKind::kDecimal:
      return AppendDecimalCell(cell, out);
    case StoredKind::kFloat:
      return AppendFloatingCell<float>(cell, out);
    case StoredKind::kDouble:
      return AppendFloatingCell<double>(cell, out);
    case StoredKind::kDate:
    case StoredKind::kDateTime:
      return AppendDateCell(cell, out);
    case StoredKind::kTime:
      return AppendTimeCell(cell, out);
    case StoredKind::kJson:
      return AppendJsonDocument(text, column.misreads_doubles, out, json_decimals);
    case StoredKind::kChar:
    case StoredKind::kText:
      CheckText(cell, repertoire);
      break;
    case StoredKind::kEnum:
    case StoredKind::kSet:
      CheckMembers(cell);
      break;
    case StoredKind::kBinary:
    case StoredKind::kBytes:
      CheckByteCount(cell);
      break;
    case StoredKind::kOther:
      break;
  }
  out.Append(text);
}

}  // namespace forage::mysql
