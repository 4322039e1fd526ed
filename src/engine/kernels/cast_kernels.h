#pragma once

#include <string_view>

#include "engine/vectors.h"

namespace forage::engine {

// CAST(value AS string), for a value that is not NULL or nested.
std::string_view CastToText(const VectorReader& in, Row row, ByteBuffer& scratch);

}  // namespace forage::engine
