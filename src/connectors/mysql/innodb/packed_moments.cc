#include "connectors/mysql/innodb/packed_moments.h"

#include <vector>

namespace forage::innodb {

const MomentDecoder::Month* MomentDecoder::AllMonths() {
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

// One signed number, whose size has the clock's bits above the fraction's.
void AppendPackedTime(std::string_view value, int fraction_digits, ByteBuffer& out) {
  const std::int64_t number = ReadSigned(value);
  const std::uint64_t size = std::abs(number);
  const std::size_t fraction_bytes = value.size() - 3;
  const std::uint64_t whole = size >> (8 * fraction_bytes);
  const std::uint32_t micros =
      ScaleToMicros(size - (whole << (8 * fraction_bytes)), fraction_bytes);
  mysql::AppendTimeText(number < 0, UnpackClock(whole, micros), fraction_digits, out);
}

}  // namespace forage::innodb
