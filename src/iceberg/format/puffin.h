#pragma once

#include <string_view>

#include "types/row_set.h"

namespace forage::iceberg {

// One deletion-vector-v1 blob of a Puffin file. A manifest gives its place, so the file's footer is
// never needed. Throws if the blob is damaged.
RowSet DecodeDeletionVector(std::string_view blob);

}  // namespace forage::iceberg
