#pragma once

#include <functional>
#include <string>

#include "connectors/interface/input.h"

namespace forage {

// An import's input, for what must be asked of it beside its rows.
struct MergeSource {
  Warehouse& warehouse;
  Input& input;
  std::string shard_column;

  // Reads it again, and calls `take` on several threads with batches of the `wanted` columns.
  // `reread` gets their names.
  void ReadColumns(const Schema& wanted, Reread reread,
                   const std::function<void(const Batch&)>& take) const;
};

}  // namespace forage
