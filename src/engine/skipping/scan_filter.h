#pragma once

#include <optional>

#include "base/settings.h"
#include "formats/bounds/bounds_filter.h"
#include "hiveql/analysis/translator.h"

namespace forage::engine {

// The comparisons of a scan's predicate, as tests of a file's statistics. Nothing if it has none
// that could rule out a row.
std::optional<BoundsFilter> BoundsFilterOf(const Settings& settings, const hiveql::QueryScan& scan);

}  // namespace forage::engine
