#include "connectors/interface/offsets.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TopicOffsets, identity, offsets, reading, field_names)

namespace {

void SetPartitionOffset(TopicOffsets& topic, const std::string& text) {
  constexpr std::int64_t kPartitionsMax = 1'000'000;
  const std::vector<std::string> parts = Split(ToLower(text), ':');
  const std::int64_t partition = parts.size() == 2 ? ParseInteger(Trim(parts[0])).value_or(-1) : -1;
  const bool is_earliest = partition >= 0 && Trim(parts[1]) == "earliest";
  const std::int64_t offset = partition >= 0 ? ParseInteger(Trim(parts[1])).value_or(-1) : -1;
  if (partition >= kPartitionsMax || (offset < 0 && !is_earliest)) {
    throw UsageError({"--set " + Quoted(text), "this is not PARTITION:OFFSET",
                      "write it like 0:1500,2:earliest, or give only 'earliest'"});
  }
  if (partition >= std::ssize(topic.offsets)) {
    topic.offsets.resize(partition + 1, topic.identity.empty() ? kEarliestOffset : 0);
  }
  topic.offsets[partition] = is_earliest ? kEarliestOffset : offset;
}

}  // namespace

OffsetsByTopic OffsetsIn(const std::optional<StoredCheckpoint>& stored) {
  if (!stored) return {};
  try {
    return stored->header.at("topics");
  } catch (const nlohmann::json::exception&) {
    throw stored->Damaged();
  }
}

nlohmann::json HeaderOf(const OffsetsByTopic& offsets) { return {{"topics", offsets}}; }

void SetByHand(TopicOffsets& topic, const std::string& value) {
  if (EqualsIgnoreCase(Trim(value), "earliest")) {
    topic.identity.clear();
    topic.offsets.clear();
    return;
  }
  for (const std::string& text : Split(value, ',')) SetPartitionOffset(topic, text);
}

void CheckTopicName(const std::string& topic) {
  constexpr std::size_t kTopicBytesMax = 249;
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (!topic.empty() && topic.size() <= kTopicBytesMax && std::ranges::all_of(topic, is_allowed))
    return;
  throw UsageError({.cause = "a topic's name is up to 249 letters, digits, '.', '_' and '-'",
                    .fix = "name one topic"});
}

}  // namespace forage
