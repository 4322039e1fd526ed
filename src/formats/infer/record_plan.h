#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/infer/column_choice.h"
#include "formats/infer/key_index.h"
#include "formats/infer/value_shape.h"

namespace forage {

// How the values in one place of a record become a type.
struct ValuePlan {
  std::string path;  // "address.city", for messages.
  HiveType type;
  DateOrder date_order = DateOrder::kUnknown;
  // A number may not drop leading zeros or round to a double. That needs no check in a type that
  // was inferred, and is meant in one that the user asked for.
  bool is_strict = false;
  std::vector<ValuePlan> children;  // As the type's.
  // Of a struct: the keys met so far, and the child of each. One with no child is left out.
  KeyIndex keys;
  std::vector<std::optional<std::size_t>> child_of_key;
  // In place of a child: the key has no field, so its value must be null.
  static constexpr std::size_t kNoField = -1;
  // Of a whole record: the legal names of the fields that are chosen, or none if all are.
  std::vector<std::string> chosen_names;
  std::vector<std::string> legal_field_names;  // Of a struct, once a new key has been looked up.
  std::size_t row_values = 1;  // CountRowValues() of the type. A RecordBuilder sets it.
  std::string wider_type;  // Of a declared column: one for all the values, to name if one misfits.
};

struct RecordPlan {
  Schema schema;
  ValuePlan record;  // A struct of the columns.
  std::vector<std::string> notes;
};

// A column for each chosen field of the records, in its declared type or else in the type that
// holds all its values exactly.
RecordPlan PlanRecords(const ValueShape& records, const ColumnChoice& choice,
                       const Spelling& spelling);

// The rest is for a stream, whose records are not all known when its table is made.

struct ColumnGrowth {
  Schema columns;
  std::vector<std::string> notes;
};

// The table's columns as they must be to take these records too. A field gets a column, or a place
// in its struct, with its first value. Numbers get more digits, and dates a time of day. A value
// of another kind than its column's changes nothing.
ColumnGrowth GrowColumns(const ValueShape& records, const ColumnChoice& choice,
                         const Spelling& spelling);

// A column for each chosen one of the table's, whatever fields the records turn out to have.
// `known` has any that were looked at beforehand.
RecordPlan PlanForColumns(const ValueShape& known, const ColumnChoice& choice,
                          const Spelling& spelling);

}  // namespace forage
