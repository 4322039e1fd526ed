#pragma once

#include <orc/OrcFile.hh>

#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace forage {

// At the column's scale. Nothing if it has more places than that, or overflows.
std::optional<Int128> UnscaledOrcDecimal(const orc::Decimal& bound, const orc::Type& column);

// A binary column's statistics, as those of strings with no bounds.
std::string AsStringStatistics(std::string_view statistics);

// The statistics of two stripes' rows together. All three are protobuf messages.
std::string MergeOrcStatistics(const orc::Type& column, std::string_view left,
                               std::string_view right);

}  // namespace forage
