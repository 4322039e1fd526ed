#pragma once

#include "net/thrift/value.h"
#include "types/stream.h"

namespace forage {

// The comment of a string column whose values are arrays, maps or structs on the server.
inline constexpr std::string_view kNestedColumnComment = "nested";

// From the answer to GetResultSetMetadata. A type that forage has no form for becomes a string.
Schema SchemaOfResult(const thrift::Value& answer);

// From a TRowSet. Null if it holds no rows.
Batch BatchOfRowSet(const Schema& schema, const thrift::Value& row_set);

}  // namespace forage
