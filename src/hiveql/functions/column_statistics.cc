#include "hiveql/functions/column_statistics.h"

#include <fmt/format.h>

#include <utility>

#include "base/error.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql::builders {
namespace {

class StatisticsStruct {
 public:
  StatisticsStruct(const RuleCall& call, std::string_view column_type) : call_(call) {
    Add("columntype", StringLiteral(column_type));
  }

  void AddCount(std::string name, const Typed& condition) {
    Add(std::move(name), Aggregate("count_if", condition));
  }

  void AddNullCount() { AddCount("countnulls", IsNull(call_.arguments[0])); }

  void AddBounds(const Typed& value) {
    Add("min", Aggregate("min", value));
    Add("max", Aggregate("max", value));
  }

  // A NULL counts as a length of 0.
  void AddLengths(const Typed& value) {
    const Typed zero = NumberLiteral("0L");
    const Typed length = CallScalar("nvl", {CallScalar("length", {value}), zero});
    Add("maxlength", CallScalar("nvl", {Aggregate("max", length), zero}));
    Add("avglength", CallScalar("nvl", {Aggregate("avg", length), zero}));
  }

  void AddDistinctCount(const Typed& key) {
    constexpr int kVectorsMax = 1024;
    const int vectors = ConstantIntegerArgument(call_, 1);
    if (vectors < 0 || vectors > kVectorsMax) {
      throw Error({.cause = fmt::format("compute_stats takes up to {} bit vectors", kVectorsMax)});
    }
    RuleCall listing = call_;
    listing.aggregate.distinct = true;
    const Typed has_rows =
        BinaryOperator(">", CallAggregate("count", {}, call_.aggregate), NumberLiteral("0"));
    const Typed count = Case(std::nullopt, {{has_rows, call_.arguments[1]}}, NumberLiteral("0"));
    const HiveType type = ParseHiveType("struct<numdistinctvalues:bigint,ndvbitvector:string>");
    for (const std::string& name : type.field_names)
      Add(name, Field(listing.Finished("distinct_sketch", key, {count}, type), name));
  }

  Typed Finish() const { return MakeStruct(names_, fields_); }

 private:
  void Add(std::string name, Typed field) {
    names_.push_back(std::move(name));
    fields_.push_back(std::move(field));
  }

  Typed Aggregate(std::string_view function, const Typed& value) const {
    return CallAggregate(function, {value}, call_.aggregate);
  }

  const RuleCall& call_;
  std::vector<std::string> names_;
  std::vector<Typed> fields_;
};

Typed OrderedStatistics(const RuleCall& call, std::string_view column_type, const Typed& value) {
  StatisticsStruct statistics(call, column_type);
  statistics.AddBounds(value);
  statistics.AddNullCount();
  statistics.AddDistinctCount(
      value.type.IsInteger()
          ? value
          : Case(std::nullopt, {{IsNull(value), NullLiteral()}}, CallScalar("hash", {value})));
  return statistics.Finish();
}

}  // namespace

Typed OfColumnStatistics(const RuleCall& call) {
  using enum TypeKind;
  const Typed& value = call.arguments[0];
  const HiveType& type = value.type;
  if (type.IsInteger() || type.kind == kTimestamp) {
    return OrderedStatistics(call, "Long", Cast(value, {kBigInt}));
  }
  if (type.IsFloating()) return OrderedStatistics(call, "Double", Cast(value, {kDouble}));
  if (type.kind == kDecimal) return OrderedStatistics(call, "Decimal", value);
  if (type.kind == kDate) return OrderedStatistics(call, "Date", value);
  if (type.kind == kBoolean) {
    StatisticsStruct statistics(call, "Boolean");
    statistics.AddCount("counttrues", value);
    statistics.AddCount("countfalses", UnaryOperator("not", value));
    statistics.AddNullCount();
    return statistics.Finish();
  }
  if (!type.IsText() && type.kind != kBinary) {
    throw Error({.cause = "compute_stats does not take " + type.ToString()});
  }
  StatisticsStruct statistics(call, type.IsText() ? "String" : "Binary");
  statistics.AddLengths(value);
  statistics.AddNullCount();
  if (type.IsText()) statistics.AddDistinctCount(CallNative("hash_code", {value}, {kInt}));
  return statistics.Finish();
}

}  // namespace forage::hiveql::builders
