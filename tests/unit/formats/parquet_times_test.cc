#include "formats/parquet/parquet_times.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "formats/write/hive_time_encoder.h"

namespace forage {
namespace {

TEST(HybridCalendar, EveryDayButTheTenSkippedComesBack) {
  int skipped = 0;
  for (std::int32_t day = DaysFromCivil({0, 1, 1}); day < DaysFromCivil({1600, 1, 1}); ++day) {
    const std::optional<std::int32_t> hybrid = ToHybridCalendar(day);
    ASSERT_EQ(hybrid ? FromHybridCalendar(*hybrid) : day, day);
    skipped += hybrid ? 0 : 1;
  }
  EXPECT_EQ(skipped, 10);
}

TEST(HiveTimeEncoder, ATimeComesBackOrIsOneThatNoInstantHas) {
  std::mt19937_64 random(15);
  for (const char* name : {"Asia/Shanghai", "America/Sao_Paulo", "Pacific/Apia", "Europe/Dublin",
                           "Australia/Lord_Howe", "GMT-03:30"}) {
    const TimeZone zone = TimeZone::Find(name).value_or(TimeZone::Utc());
    HiveTimeEncoder encoder(name, HiveRelease::k2);
    LocalClock clock(name);
    for (int i = 0; i < 30'000; ++i) {
      // Each wall-clock time of an instant must be taken. Most lie where zones changed their rules.
      const std::int64_t first = DaysFromCivil({i % 4 == 0 ? 1 : 1899, 1, 1}) * kSecondsPerDay;
      const std::int64_t last = DaysFromCivil({i % 4 == 0 ? 9999 : 2020, 1, 1}) * kSecondsPerDay;
      const Timestamp instant = {first + static_cast<std::int64_t>(random() % (last - first)), i};
      const Timestamp wall_clock = FromHybridCalendar(zone.ToWallClock(instant));
      ASSERT_EQ(FromHybridCalendar(clock.At(encoder.Instant(wall_clock))), wall_clock) << name;
    }
  }
  const Timestamp lost_day = {DaysFromCivil({2011, 12, 30}) * kSecondsPerDay + 43'200};
  EXPECT_THROW(HiveTimeEncoder("Pacific/Apia", HiveRelease::k2).Instant(lost_day), Error);
}

}  // namespace
}  // namespace forage
