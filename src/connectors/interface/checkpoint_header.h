#pragma once

#include "connectors/interface/checkpoint.h"

// For a target that stores a checkpoint with no body elsewhere than in a file.
namespace forage {

nlohmann::json VersionedHeader(const Checkpoint& checkpoint);
// `header` is one of those. `place` is for messages.
StoredCheckpoint CheckpointOfHeader(nlohmann::json header, std::string place);

}  // namespace forage
