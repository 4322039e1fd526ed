#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

#include "connectors/kafka/message.h"
#include "formats/read/local_clock.h"
#include "types/column_builder.h"

// The columns that come from a message itself, rather than from the fields of its value.
namespace forage::kafka {

enum class MessagePart { kTopic, kPartition, kOffset, kTimestamp, kKey, kHeaders, kValue };

struct EnvelopeColumn {
  MessagePart part;
  Column column;
};

// kafka_topic, kafka_partition and so on: one for each part but the value. The key is text.
const std::vector<EnvelopeColumn>& MetadataColumns();

// A message's own field may have such a name: kafka_key gives value_kafka_key. Others stay.
std::string_view AvoidingMetadataNames(std::string_view field);

// One per thread.
class EnvelopeBuilder {
 public:
  // With `keeps_any`, a timestamp that no column holds becomes NULL.
  EnvelopeBuilder(const std::vector<EnvelopeColumn>& columns, std::string topic,
                  const std::string& zone, bool keeps_any = false);

  // Throws if a column cannot hold its part; the builder is then of no more use.
  void Add(const Message& message);
  // Leaves the builder empty and ready for more.
  void Finish(arrow::ArrayDataVector& arrays);

 private:
  void AddTimestamp(std::int64_t epoch_millis, ColumnBuilder& builder);

  const std::vector<EnvelopeColumn>& columns_;
  const std::string topic_;
  const bool keeps_any_;
  LocalClock clock_;
  std::vector<ColumnBuilder> builders_;
};

}  // namespace forage::kafka
