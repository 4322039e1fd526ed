#pragma once

#include <roaring/roaring64map.hh>

namespace forage {

// Positions of rows in a file, counted from 0.
using RowSet = roaring::Roaring64Map;

}  // namespace forage
