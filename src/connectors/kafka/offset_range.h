#pragma once

#include "connectors/interface/offsets.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/topic_request.h"

namespace forage::kafka {

struct OffsetRange {
  Offsets from;
  Offsets to;
  std::vector<std::size_t> from_earliest;  // The partitions that start wherever they begin.

  // No fewer than its messages: transactions and compaction leave gaps.
  std::int64_t Size() const;
  // Its beginning, with about this many offsets and the same share of each partition.
  OffsetRange Head(std::int64_t size) const;
  // For another pass: retention may have moved the beginnings since.
  OffsetRange Refreshed(Client& client) const;
};

// From the stored offsets, or from the request's start if they are null, to the topic's present
// end. Refuses to go on where messages would be missed, or the offsets are another topic's.
OffsetRange UnreadRange(Client& client, const TopicFacts& topic, const TopicOffsets* stored,
                        const TopicRequest& request, const std::string& target);

}  // namespace forage::kafka
