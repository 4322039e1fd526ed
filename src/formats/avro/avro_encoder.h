#pragma once

#include <memory>

#include "formats/avro/avro_schema.h"
#include "formats/avro/avro_times.h"
#include "formats/row_encoder.h"

namespace forage::avro {

// Encodes each row as a record of the schema, whose fields the columns fill in order. It refuses a
// value that the schema cannot hold exactly. Each record follows its size, as in AppendRow().
std::unique_ptr<RowEncoder> NewRecordEncoder(NodePtr schema, const Schema& columns,
                                             const TimeRules& times);

}  // namespace forage::avro
