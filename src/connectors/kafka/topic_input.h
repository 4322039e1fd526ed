#pragma once

#include <memory>

#include "connectors/interface/input.h"
#include "connectors/kafka/topic_request.h"

namespace forage::kafka {

// Each read starts from the offsets that its target has then, so any number of these may share a
// topic and a target.
std::unique_ptr<Input> NewInput(TopicRequest request);

}  // namespace forage::kafka
