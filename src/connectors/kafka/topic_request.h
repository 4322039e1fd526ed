#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/address.h"
#include "connectors/kafka/message_parser.h"
#include "connectors/kafka/schema_registry.h"
#include "formats/infer/value_shape.h"
#include "types/hive_type.h"

namespace forage::kafka {

// Where a table that has no offsets for the topic begins.
struct TopicStart {
  enum class Kind { kEarliest, kLatest, kTime };

  Kind kind = Kind::kEarliest;
  std::int64_t epoch_millis = 0;
};

struct TopicRequest {
  Address address;
  std::optional<RegistryAddress> registry;  // For Avro.
  MessageFormat format;
  Spelling spelling;
  Schema types;                      // Of some columns, instead of those inferred.
  std::vector<std::string> columns;  // Only these fields. Empty for all.
  std::vector<std::string> metadata_columns;
  std::optional<TopicStart> start;
  std::string group;  // Empty for one that is named after the target.
};

}  // namespace forage::kafka
