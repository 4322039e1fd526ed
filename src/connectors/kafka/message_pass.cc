#include "connectors/kafka/message_pass.h"

#include <algorithm>

#include "base/parallel.h"
#include "connectors/kafka/envelope.h"

namespace forage::kafka {

std::size_t ThreadsFor(const OffsetRange& range) {
  constexpr std::int64_t kThreadsMax = 4;
  // A small range keeps its order, and so do the columns that it makes.
  constexpr std::int64_t kMessagesPerThreadMin = 25'000;
  return std::min<std::size_t>(
      CoreCount(), std::clamp<std::int64_t>(range.Size() / kMessagesPerThreadMin, 1, kThreadsMax));
}

const TextValue& RecordOf(const Message& message, MessageParser& parser) {
  const std::span<TextValue> record = parser.Parse(*message.value());
  for (std::size_t i = 1; i < record.size(); i += record[i].span)
    record[i].key = AvoidingMetadataNames(record[i].key);
  return record[0];
}

}  // namespace forage::kafka
