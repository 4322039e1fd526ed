#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "hiveql/analysis/plan.h"

namespace forage::hiveql {

// A window whose keys are in DuckDB's SQL.
struct BoundWindow {
  WindowKeys keys;
  std::optional<Frame> frame;
  std::string_view zeros;  // They scale a frame's amounts to the sort key's unit.
  bool excludes_peers = false;

  // PARTITION BY and ORDER BY.
  std::string KeysSql() const;
  // What stands between the parentheses of OVER (...).
  std::string Sql() const;
  // The frame, with the default spelled out.
  Frame EffectiveFrame() const;
  bool SpansPartition() const;

  // As AggregateOptions::frame_of. `row_id` breaks the ties of the order, and `tag` must differ for
  // each call, so that DuckDB does not merge two.
  Typed FrameOf(const Typed& value, bool distinct, ColumnId row_id, std::size_t tag) const;
};

}  // namespace forage::hiveql
