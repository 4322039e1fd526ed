#pragma once

#include <nlohmann/json_fwd.hpp>

#include "iceberg/format/metadata.h"

namespace forage {

// The `requirements` and `updates` with which a REST catalog turns `base` into `next`, and refuses
// to if another commit matters. `base` is null for a new table.
nlohmann::json RestCommitBody(const iceberg::Metadata* base, const iceberg::Metadata& next);

}  // namespace forage
