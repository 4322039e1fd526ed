#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

namespace forage::innodb {

// A time zone's offsets from UTC, over the range of TIMESTAMP. The default one is UTC.
class ZoneOffsets {
 public:
  ZoneOffsets() = default;

  // The session's zone, by the server's own rules, whatever they are.
  static ZoneOffsets OfSession(mysql::Connection& connection);
  // UTC, +08:00 or Asia/Shanghai. Throws UsageError for an unknown one.
  static ZoneOffsets Named(const std::string& name);

  bool IsFixed() const { return periods_.size() == 1; }

  std::int64_t ToWallClock(std::uint32_t seconds) const {
    const Period* period = &periods_[first_periods_[seconds >> kSpanBits]];
    while (seconds >= period->end) ++period;
    return seconds + period->offset;
  }

  // Whether another instant has the same wall-clock time, as the clocks went back between them.
  bool IsRepeated(std::uint32_t seconds) const;

 private:
  using Numbers = std::vector<std::int64_t>;
  static constexpr int kSpanBits = 20;

  struct Period {
    std::int64_t end = std::numeric_limits<std::int64_t>::max();
    std::int64_t offset = 0;
  };

  explicit ZoneOffsets(const std::function<Numbers(const Numbers&)>& offsets_at);

  std::vector<Period> periods_ = {{}};
  // The period in which each span of seconds starts.
  std::vector<std::uint32_t> first_periods_ = std::vector<std::uint32_t>(1 << (32 - kSpanBits));
};

}  // namespace forage::innodb
