#include "connectors/mysql/innodb/column_decoder.h"

#include <vector>

#include "connectors/mysql/innodb/binary_json.h"

namespace forage::innodb {
namespace {

// So that keys sort as bytes, a signed number is stored with half its range added.
std::int64_t ReadSigned(std::string_view bytes) {
  return static_cast<std::int64_t>(ReadNumber(bytes) -
                                   (std::uint64_t{1} << (8 * bytes.size() - 1)));
}

struct Month {
  std::int32_t day_before : 24;  // Since 1970.
  std::uint32_t days : 8;        // 0 unless Hive has such a month.
};

// By 13 * year + month, as a DATETIME counts them. Working out a random date takes several times
// as long.
const Month* AllMonths() {
  static const std::vector<Month> months = [] {
    std::vector<Month> all(1 << 18);
    for (std::uint32_t i = 0; i < 13 * 10'000; ++i) {
      const CivilDate first = UnpackDate(i << 5 | 1);
      if (!mysql::IsHiveDate(first)) continue;
      all[i] = {DaysFromCivil(first) - 1,
                static_cast<std::uint32_t>(DaysInMonth(first.year, first.month))};
    }
    return all;
  }();
  return months.data();
}

std::uint32_t MicrosAfter(std::size_t whole_bytes, std::string_view value) {
  if (value.size() == whole_bytes) return 0;
  value.remove_prefix(whole_bytes);
  return ScaleToMicros(ReadNumber(value), value.size());
}

// One signed number, whose size has the clock's bits above the fraction's.
void AppendTime(std::string_view value, int fraction_digits, ByteBuffer& out) {
  const std::int64_t number = ReadSigned(value);
  const std::uint64_t size = std::abs(number);
  const std::size_t fraction_bytes = value.size() - 3;
  const std::uint64_t whole = size >> (8 * fraction_bytes);
  const std::uint32_t micros =
      ScaleToMicros(size - (whole << (8 * fraction_bytes)), fraction_bytes);
  mysql::AppendTimeText(number < 0, UnpackClock(whole, micros), fraction_digits, out);
}

}  // namespace

ColumnDecoder::ColumnDecoder(const StoredColumn& stored, const ZoneOffsets& zone,
                             OffPageReader& off_page)
    : stored_(stored),
      zone_(zone),
      off_page_(off_page),
      charset_(stored.charset == nullptr ? nullptr : OpenCharset(*stored.charset)) {}

template <typename Append>
void ColumnDecoder::ForEachValue(ColumnCells cells, ColumnBuilder& out, const Append& append) {
  for (std::size_t row = 0; row < cells.count; ++row) {
    const Cell& cell = cells.first[row * cells.stride];
    if (cell.state == Cell::State::kNull) {
      out.AppendNull();
    } else {
      append(off_page_.Value(cell));
    }
  }
}

void ColumnDecoder::Decode(ColumnCells cells, ColumnBuilder& out) {
  const auto each = [&](const auto& append) { ForEachValue(cells, out, append); };
  const auto each_text = [&](const auto& append) {
    each([&](std::string_view value) {
      append(value);
      out.EndValue();
    });
  };
  switch (stored_.form) {
    case StoredForm::kInteger:
      if (!stored_.declared.is_unsigned)
        return each([&](std::string_view value) { mysql::AppendInteger(ReadSigned(value), out); });
      [[fallthrough]];
    case StoredForm::kBits:
      return each([&](std::string_view value) { mysql::AppendInteger(ReadNumber(value), out); });
    case StoredForm::kYear:
      return each([&](std::string_view value) {
        mysql::AppendInteger(value[0] == 0 ? 0 : 1900 + Read8(value.data()), out);
      });
    case StoredForm::kFloat:
      return each([&](std::string_view value) { out.Append(LoadUnaligned<float>(value.data())); });
    case StoredForm::kDouble:
      return each([&](std::string_view value) { out.Append(LoadUnaligned<double>(value.data())); });
    case StoredForm::kDecimal:
      if (!out.type().IsText())
        return each(
            [&](std::string_view value) { out.Append(UnpackDecimal(value, stored_.decimal)); });
      return each_text([&](std::string_view value) {
        AppendDecimalText(value, stored_.decimal, stored_.declared.is_zero_filled, out.bytes());
      });
    case StoredForm::kDate:
    case StoredForm::kDateTime:
    case StoredForm::kTimestamp:
      return DecodeMoments(cells, out);
    case StoredForm::kTime:
      return each_text(
          [&](std::string_view value) { AppendTime(value, stored_.fraction_digits, out.bytes()); });
    case StoredForm::kEnum:
    case StoredForm::kSet:
      return each_text(
          [&](std::string_view value) { AppendMembers(ReadNumber(value), out.bytes()); });
    case StoredForm::kJson:
      return each_text([&](std::string_view value) { AppendJsonText(value, out.bytes()); });
    case StoredForm::kPadded:
    case StoredForm::kVarying:
    case StoredForm::kLong:
      return DecodeStrings(cells, out);
  }
}

[[gnu::flatten]] void ColumnDecoder::DecodeMoments(ColumnCells cells, ColumnBuilder& out) {
  if (stored_.form == StoredForm::kTimestamp) {
    return ForEachValue(cells, out, [&](std::string_view value) {
      const std::uint32_t seconds = Read32(value.data());
      const mysql::Clock fraction = UnpackClock(0, MicrosAfter(4, value));
      if (seconds == 0) return AppendOddDate({0, 0, 0}, {}, out);
      out.Append(Int128{zone_.ToWallClock(seconds) * 1'000'000 + fraction.micros} * 1000);
    });
  }
  if (stored_.form == StoredForm::kDate) {
    return ForEachValue(cells, out, [&](std::string_view value) {
      const auto bits = static_cast<int>(ReadSigned(value));
      const CivilDate date{bits >> 9, bits >> 5 & 15, bits & 31};
      if (!mysql::IsHiveDate(date)) return AppendOddDate(date, {}, out);
      out.Append(DaysFromCivil(date));
    });
  }
  const Month* months = AllMonths();
  ForEachValue(cells, out, [&](std::string_view value) {
    const std::uint64_t bits = std::uint64_t{Read8(value.data()) ^ 0x80} << 32 | Read32(&value[1]);
    const mysql::Clock clock = UnpackClock(bits & 0x1FFFF, MicrosAfter(5, value));
    const Month month = months[bits >> 22];
    const std::uint32_t day = bits >> 17 & 31;
    if (day - 1 >= month.days || clock.hour > 23) [[unlikely]] {
      return AppendOddDate(UnpackDate(bits >> 17), clock, out);
    }
    mysql::AppendMoment(month.day_before + static_cast<std::int32_t>(day), clock, out);
  });
}

void ColumnDecoder::AppendOddDate(CivilDate date, const mysql::Clock& clock, ColumnBuilder& out) {
  if (mysql::AppendOddDate(date, clock, mysql::ZeroDatePolicy::kNull, out)) ++zero_dates_;
}

void ColumnDecoder::DecodeStrings(ColumnCells cells, ColumnBuilder& out) {
  const bool is_trimmed = stored_.form == StoredForm::kPadded && out.type().IsText();
  ByteBuffer& bytes = out.bytes();
  if (!charset_ && !is_trimmed) {
    return ForEachValue(cells, out, [&](std::string_view value) {
      if (value.size() > kSlackBytes) return out.AppendBytes(value);
      char* to = bytes.Room(kSlackBytes);
      std::memcpy(to, value.data(), kSlackBytes);
      bytes.Keep(to + value.size());
      out.Append(static_cast<std::int32_t>(bytes.size()));
    });
  }
  ForEachValue(cells, out, [&](std::string_view value) {
    const std::size_t start = bytes.size();
    AppendText(value, bytes);
    if (is_trimmed) bytes.Truncate(start + (bytes.view().substr(start).find_last_not_of(' ') + 1));
    out.EndValue();
  });
}

void ColumnDecoder::AppendText(std::string_view stored, ByteBuffer& out) {
  if (!charset_) return out.Append(stored);
  if (!charset_->AppendUtf8(stored, out)) throw mysql::NotTextError(stored);
}

// An ENUM counts its members from 1, and 0 is the empty text. A SET has a bit for each.
void ColumnDecoder::AppendMembers(std::uint64_t value, ByteBuffer& out) {
  const std::vector<std::string>& members = stored_.declared.members;
  const bool is_enum = stored_.form == StoredForm::kEnum;
  if ((is_enum ? value : static_cast<std::uint64_t>(std::bit_width(value))) > members.size())
    FailDamaged("a value is none of the column's members");
  if (is_enum && value != 0) AppendText(members[value - 1], out);
  if (is_enum) return;
  for (const std::size_t start = out.size(); value != 0; value &= value - 1) {
    if (out.size() > start) out.Append(",");
    AppendText(members[std::countr_zero(value)], out);
  }
}

}  // namespace forage::innodb
