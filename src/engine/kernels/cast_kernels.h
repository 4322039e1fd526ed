#pragma once

#include <string_view>

#include "engine/vectors.h"
#include "types/time_zone.h"

namespace forage::engine {

// Hive's CAST between types that are not nested.
void CastScalars(const VectorReader& in, VectorWriter& out, const TimeZone& zone);

using ScalarCastFunction = decltype(&CastScalars);
// Nested values go member by member.
void CastVector(const VectorReader& in, VectorWriter& out, const TimeZone& zone,
                ScalarCastFunction cast_scalars);

// CAST(value AS string), for a value that is not NULL or nested.
std::string_view CastToText(const VectorReader& in, Row row, ByteBuffer& scratch);

}  // namespace forage::engine
