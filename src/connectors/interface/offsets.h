#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/interface/checkpoint.h"

namespace forage {

// In place of an offset that the user has set: wherever the partition now begins.
inline constexpr std::int64_t kEarliestOffset = -2;

// How far a target has read a topic.
struct TopicOffsets {
  // Empty if it was set by hand. It then fits any topic of the name, and a partition that it lacks
  // begins at the earliest.
  std::string identity;
  std::vector<std::int64_t> offsets;  // The next of each partition.
  // What the next run must do alike: "--source-format json --to-zone UTC".
  std::string reading;
  std::vector<std::string> field_names;  // Of delimited messages, if the user named them.

  bool operator==(const TopicOffsets&) const = default;
};

// By the topics' names.
using OffsetsByTopic = std::map<std::string, TopicOffsets>;

OffsetsByTopic OffsetsIn(const std::optional<StoredCheckpoint>& stored);
nlohmann::json HeaderOf(const OffsetsByTopic& offsets);

// `value` is "earliest", or PARTITION:OFFSET,… in which an offset may be "earliest" too.
void SetByHand(TopicOffsets& topic, const std::string& value);

void CheckTopicName(const std::string& topic);

}  // namespace forage
