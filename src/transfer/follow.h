#pragma once

#include <chrono>
#include <functional>

#include "base/options.h"
#include "connectors/interface/output.h"

namespace forage {

struct FollowPace {
  // A commit comes when either is reached.
  std::chrono::milliseconds interval = std::chrono::seconds(10);
  std::int64_t rows = 1'000'000;

  // Of the group FollowOptions().
  static FollowPace Of(const Options& options);
};

struct FollowListener {
  std::function<void(const Report&)> on_commit;
  std::function<void(std::int64_t lag)> on_wait;
};

// Transfers a stream again and again, waiting out faults that pass, until a signal asks it to stop.
// Returns the sum of its commits, without their notes.
Report Follow(Warehouse& warehouse, Input& input, Output& output, TransferOptions options,
              const FollowPace& pace, const FollowListener& listener);

}  // namespace forage
