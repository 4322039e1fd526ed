#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/containers/container_header.h"

namespace forage {

struct SqoopTyping;

// The Java class that Sqoop would generate for a table. Its SequenceFiles hold what that class
// writes, with no names and no types.
struct RecordClass {
  enum class Type {
    kBoolean,
    kInteger,
    kLong,
    kFloat,
    kDouble,
    kString,
    kBigDecimal,
    kDate,
    kTime,
    kTimestamp,
    kBytesWritable,
    kBlobRef,
  };
  struct Field {
    std::string name;
    Type type;

    bool operator==(const Field&) const = default;
  };

  std::string name;
  std::vector<Field> fields;
  std::string timezone;  // In which its times are milliseconds.

  static RecordClass Of(std::string name, const SqoopTyping& typing);

  // forage notes the fields and the zone in the header, so its own files need no class.
  ContainerHeader Header(std::string_view codec_suffix) const;
  // Nothing for a file that Sqoop wrote.
  static std::optional<RecordClass> NotedIn(const ContainerHeader& header);
};

}  // namespace forage
