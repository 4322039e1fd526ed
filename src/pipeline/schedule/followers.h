#pragma once

#include "pipeline/file/pipeline.h"

namespace forage::pipeline {

// Runs the follower of each sync step that has `follow`, and starts it again whenever it ends.
// Returns once cancelling is requested, or at once if there is no such step. It does not throw.
void KeepFollowers(const Pipeline& pipeline);

}  // namespace forage::pipeline
