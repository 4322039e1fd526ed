#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "iceberg/format/metadata.h"

// The properties of tables and snapshots that several parts of forage read.
namespace forage::iceberg {

inline constexpr const char* kGarbageProperty = "gc.enabled";

// Whether `gc.enabled` lets snapshots and files be removed. Otherwise another table may share them.
bool MayCollectGarbage(const Properties& table_properties);

// A count in the snapshot's summary, such as "total-records". Writers may leave any of them out.
std::optional<std::int64_t> SummaryNumber(const Snapshot& snapshot, std::string_view name);

}  // namespace forage::iceberg
