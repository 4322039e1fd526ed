#include <array>

#include "base/error.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/rule.h"

namespace forage::hiveql {
namespace builders {
namespace {

Typed OfExplodeMap(const RuleCall& call) { return EntriesOf(call.arguments[0]); }

Typed OfInline(const RuleCall& call) {
  const Typed& rows = call.arguments[0];
  if (rows.type.children[0].kind != TypeKind::kStruct) {
    throw Error({.cause = "inline needs an array of structs, not " + rows.type.ToString(),
                 .fix = "use explode()"});
  }
  return rows;
}

Typed OfPosExplode(const RuleCall& call) {
  const HiveType& given = call.arguments[0].type;
  HiveType row = given.kind == TypeKind::kMap ? HiveType::Struct({"key", "value"}, given.children)
                                              : HiveType::Struct({"val"}, given.children);
  row.field_names.insert(row.field_names.begin(), "pos");
  row.children.insert(row.children.begin(), {TypeKind::kInt});
  return CallNative("posexplode", call.arguments, HiveType::Array(row));
}

// The count is a column too.
Typed OfReplicateRows(const RuleCall& call) {
  const Typed row = MakeStruct(NumberedFieldNames("col", 0, call.arguments.size()), call.arguments);
  return CallNative("array_repeat", {row, call.arguments[0]}, HiveType::Array(row.type));
}

Typed OfStack(const RuleCall& call) {
  constexpr int kRowsMax = 100'000;
  const int row_count = ConstantIntegerArgument(call, 0);
  if (row_count < 1 || row_count > kRowsMax) {
    throw Error({.cause = "stack makes from 1 to 100,000 rows"});
  }
  const std::size_t width = (call.arguments.size() - 2) / row_count + 1;
  std::vector<Typed> values(call.arguments.begin() + 1, call.arguments.end());
  values.resize(width * row_count, NullLiteral());
  std::vector<std::vector<Typed>> columns(width);
  for (std::size_t i = 0; i < values.size(); ++i) columns[i % width].push_back(values[i]);
  for (std::vector<Typed>& column : columns) column = InCommonType(column, "a column's values");

  std::vector<Typed> rows;
  for (int row = 0; row < row_count; ++row) {
    std::vector<Typed> fields;
    fields.reserve(width);
    for (const std::vector<Typed>& column : columns) fields.push_back(column[row]);
    rows.push_back(MakeStruct(NumberedFieldNames("col", 0, width), fields));
  }
  return MakeArray(rows);
}

Typed OfTuple(const RuleCall& call) {
  const std::size_t width = call.arguments.size() - 1;
  return CallNative(call.name, call.arguments,
                    HiveType::Array(HiveType::Struct(NumberedFieldNames("c", 0, width),
                                                     {width, HiveType{TypeKind::kString}})));
}

// The analyzer plans it where it may stand.
Typed OfSample(const RuleCall& /*call*/) {
  throw Error({.cause = "sample() must be alone in the select list",
               .fix = "write SELECT sample(rate, a, b) FROM t"});
}

constexpr auto kTableRules = std::to_array<FunctionRule>({
    {"explode", "array", "same", "{0}"},
    {"explode", "map", "rows (key, value)", "", OfExplodeMap},
    {"inline", "array", "a row for each struct", "", OfInline},
    {"json_tuple", "string, string, string...", "one row of strings", "", OfTuple},
    {"parse_url_tuple", "string, string, string...", "one row of strings", "", OfTuple},
    {"posexplode", "array", "rows (pos, val)", "", OfPosExplode},
    {"posexplode", "map", "rows (pos, key, value)", "", OfPosExplode},
    {"replicate_rows", "bigint, any, any...", "that many copies of the arguments", "",
     OfReplicateRows},
    {"sample", "bigint, any, any...", "one row in that many", "", OfSample},
    {"stack", "int, any, any...", "that many rows", "", OfStack},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> TableRules() { return builders::kTableRules; }

}  // namespace forage::hiveql
