#pragma once

#include <map>
#include <vector>

#include "connectors/kafka/schema_registry.h"
#include "formats/avro/avro_resolution.h"
#include "formats/infer/column_choice.h"

namespace forage::kafka {

using SchemasById = std::map<std::uint32_t, RegisteredSchema>;

// How the messages of several schemas fill one set of columns.
struct AvroPlan {
  struct Reading {
    RegisteredSchema source;
    // One for each branch of a union of records, or else only one.
    std::vector<avro::Step> records;
  };

  Schema columns;
  Schema decoded;  // The same columns, in the types from which their values are converted.
  Schema grown;    // The target's columns as they should be.
  std::map<std::uint32_t, Reading> readings;
};

// If the target `may_grow`, fields get new columns, and those not among the `fixed` ones widen.
AvroPlan PlanAvroColumns(const SchemasById& schemas, const ColumnChoice& choice, bool may_grow,
                         const std::vector<std::string>& fixed);

}  // namespace forage::kafka
