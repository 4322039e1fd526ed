#pragma once

#include "connectors/kafka/message_parser.h"
#include "connectors/kafka/offset_range.h"
#include "connectors/kafka/range_reader.h"

// What every pass over a range of messages needs. Kafka keeps them, so a pass can be made again.

namespace forage::kafka {

std::size_t ThreadsFor(const OffsetRange& range);

// Of a message that is no tombstone. Valid until the parser's next call.
const TextValue& RecordOf(const Message& message, MessageParser& parser);

}  // namespace forage::kafka
