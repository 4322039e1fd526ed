#pragma once

#include <functional>
#include <vector>

#include "commit/footprint.h"

// How a reader waits for a commit that is being published. It takes no lock that a writer needs.
namespace forage {

// Waits until `is_over` holds, and recovers the commit if its writer has died. Of `commit`, only
// the id and the header are used. `needed` are the reader's resources.
void AwaitCommit(const Store& store, const Intent& commit, const std::vector<Resource>& needed,
                 const std::function<bool()>& is_over);

// Waits for the commits that are being published now and overlap the reader's footprint.
void AwaitPublications(const Store& store, const Footprint& footprint,
                       const std::vector<Resource>& needed);

}  // namespace forage
