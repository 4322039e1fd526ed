#pragma once

#include "formats/format_table.h"

namespace forage {

extern const FormatSpec kAvroSpec;

namespace avro {

inline constexpr const char* kSchemaLiteralProperty = "avro.schema.literal";
inline constexpr const char* kOutputCodecProperty = "avro.output.codec";

// The header of a new file. A writer's properties always have the schema's text and the zone.
Properties MetadataOfNewFile(const Properties& properties);

}  // namespace avro
}  // namespace forage
