#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/avro/avro_types.h"
#include "types/calendar.h"

// Schema resolution: a plan, made once for each writer's schema, that decodes values into columns.
namespace forage::avro {

// Takes one value, and appends it to one column.
struct Step {
  enum class Action {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kIntAsDouble,
    kFloatAsDouble,
    kBytes,
    kText,  // Checks that it is UTF-8.
    kEnum,
    kDecimal,
    kDate,
    kTimestamp,
    kArray,
    kMap,
    kRecord,
    kUnion,
    kRefuse,
    // These two are for a field that has no column. The second refuses a value other than null.
    kSkip,
    kSkipNull,
  };

  Action action = Action::kNull;
  // For a union of null and one type, the rest of the step is that type's. Otherwise -1.
  int null_branch = -1;
  const Node* type = nullptr;  // The writer's.
  std::size_t column = 0;      // Of a field: its place among the struct's.
  std::string name;            // Of a field.
  // The fields in the writer's order, the branches, the items, or a map's keys and values.
  std::vector<Step> children;
  // The struct's fields that the writer lacks. Each decodes its `default_value`.
  std::vector<Step> absent;
  std::string_view default_value;
  // By the writer's numbers. Nothing for one that the reader's enum lacks.
  std::vector<std::optional<std::string>> symbols;
  TimeUnit unit;
  Int128 limit = 0;   // Above every decimal that the column holds, before `factor`.
  Int128 factor = 1;  // From the writer's scale to the column's.
  std::string refusal;
};

struct ResolutionRules {
  // A type that the writer's values cannot be decoded into is changed into one that they can, for
  // the caller to convert. Text becomes binary, so that it can be checked a batch at a time.
  // Otherwise each such value is refused.
  bool adapts_types = false;
  bool refuses_other_fields = false;
  // Otherwise, as in Hive, a DATE takes a plain int as days, and a TIMESTAMP a long as
  // milliseconds.
  bool needs_logical_types = false;
};

// For each field of a struct, the place of the writer's field that fills it: by name, then by the
// reader's aliases, then by name in any letter case.
using FieldSources = std::vector<std::optional<std::size_t>>;
FieldSources MatchFields(const Node& writer, const Node* reader, const HiveType& target);

// Plans the decoding of a record into the fields of the struct `target`. The reader's schema, if
// any, supplies aliases and defaults. The schemas must outlive the plan.
Step ResolveRecord(const Node& writer, const Node* reader, const FieldSources& sources,
                   const ResolutionRules& rules, HiveType& target);

}  // namespace forage::avro
