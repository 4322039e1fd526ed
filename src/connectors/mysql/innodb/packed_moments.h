#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/mysql/innodb/packed_values.h"
#include "connectors/mysql/innodb/zone_offsets.h"

// Dates and times, which InnoDB's files and the binlog pack alike.
namespace forage::innodb {

void AppendPackedTime(std::string_view value, int fraction_digits, ByteBuffer& out);

// Appends the values that a plain import gives, and counts the zero dates that became NULL.
class MomentDecoder {
 public:
  // 5 bits of the day, 4 of the month, and the year above them.
  void AppendDate(int bits, ColumnBuilder& out) {
    AppendCivil({bits >> 9, bits >> 5 & 15, bits & 31}, {}, out);
  }

  void AppendCivil(CivilDate date, const mysql::Clock& clock, ColumnBuilder& out) {
    if (!mysql::IsHiveDate(date)) return AppendOddDate(date, clock, out);
    mysql::AppendMoment(DaysFromCivil(date), clock, out);
  }

  void AppendDateTime(std::string_view value, ColumnBuilder& out) {
    const std::uint64_t bits = std::uint64_t{Read8(value.data()) ^ 0x80} << 32 | Read32(&value[1]);
    const mysql::Clock clock = UnpackClock(bits & 0x1FFFF, MicrosAfter(5, value));
    if (months_ == nullptr) months_ = AllMonths();
    const Month month = months_[bits >> 22];
    const std::uint32_t day = bits >> 17 & 31;
    if (day - 1 >= month.days || clock.hour > 23) [[unlikely]] {
      return AppendOddDate(UnpackDate(bits >> 17), clock, out);
    }
    mysql::AppendMoment(month.day_before + static_cast<std::int32_t>(day), clock, out);
  }

  void AppendTimestamp(std::string_view value, const ZoneOffsets& zone, ColumnBuilder& out) {
    const std::uint32_t seconds = Read32(value.data());
    const mysql::Clock fraction = UnpackClock(0, MicrosAfter(4, value));
    if (seconds == 0) return AppendOddDate({0, 0, 0}, {}, out);
    out.Append(Int128{zone.ToWallClock(seconds) * 1'000'000 + fraction.micros} * 1000);
  }

  std::int64_t zero_dates() const { return zero_dates_; }

 private:
  struct Month {
    std::int32_t day_before : 24;  // Since 1970.
    std::uint32_t days : 8;        // 0 unless Hive has such a month.
  };

  // By 13 * year + month, as a DATETIME counts them. Working out a random date takes several times
  // as long.
  static const Month* AllMonths();

  static std::uint32_t MicrosAfter(std::size_t whole_bytes, std::string_view value) {
    if (value.size() == whole_bytes) return 0;
    value.remove_prefix(whole_bytes);
    return ScaleToMicros(ReadNumber(value), value.size());
  }

  void AppendOddDate(CivilDate date, const mysql::Clock& clock, ColumnBuilder& out) {
    if (mysql::AppendOddDate(date, clock, mysql::ZeroDatePolicy::kNull, out)) ++zero_dates_;
  }

  const Month* months_ = nullptr;
  std::int64_t zero_dates_ = 0;
};

}  // namespace forage::innodb
