#pragma once

#include <orc/OrcFile.hh>

#include <optional>
#include <string>

// What the end of an ORC file tells its readers, and liborc does not show.
namespace forage {

inline constexpr std::uint64_t kOrcHybridCalendar = 1;
inline constexpr std::uint64_t kOrcProlepticCalendar = 2;
// The rows of a row group, in the files that forage writes.
inline constexpr std::uint64_t kOrcGroupRows = 10'000;

// Whether days before 15 October 1582 are those of the Julian calendar.
bool OrcFileHasHybridCalendar(const orc::Reader& file);
// Whether Hive before 2.3 can read it.
bool OrcFileSuitsOldHive(const orc::Reader& file);

// The file's serialized tail, with each TIMESTAMP declared as an instant. Given that, liborc
// applies no time zone to them.
std::string OrcTailWithInstants(const orc::Reader& file);

// The tail that names the row index and the stripes' statistics, if forage has hidden them.
std::optional<std::string> OrcTailWithHiddenStatistics(const orc::Reader& file);

}  // namespace forage
