#pragma once

#include <memory>

#include "connectors/interface/input.h"
#include "connectors/interface/offsets.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/topic_request.h"

namespace forage::kafka {

// The messages from the plan's checkpoint to the topic's present end. `reached` gets the place
// where they end. `registry` is null unless they are Avro. It, the client and the request must
// outlive the result.
std::unique_ptr<Read> OpenTopicRead(Client& client, SchemaRegistry* registry,
                                    const TopicRequest& request, const ReadPlan& plan,
                                    TopicOffsets& reached);

}  // namespace forage::kafka
