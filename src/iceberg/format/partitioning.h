#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/format/value.h"

namespace forage::iceberg {

struct Transform {
  enum class Kind { kIdentity, kYear, kMonth, kDay, kHour, kBucket, kTruncate, kVoid, kUnknown };

  Kind kind = Kind::kIdentity;
  int parameter = 0;  // The number of buckets, or the width.
  std::string unknown_text;

  // As the metadata spells it: "month", "bucket[16]".
  static Transform Parse(std::string_view text);
  std::string ToString() const;

  bool Accepts(const Type& source) const;
  // A day is a date.
  Type ResultType(const Type& source) const;
  // Whether a larger value never gives a smaller result.
  bool KeepsOrder() const;
  // Not for kUnknown.
  Value Apply(const Value& value, const Type& source) const;
  // The same for a value that is an integer, with no Value in between.
  std::int64_t ApplyToInteger(std::int64_t value, const Type& source) const;
  // For people: "2024-03" for a month.
  std::string Text(const Value& result, const Type& source) const;

  bool operator==(const Transform&) const = default;
};

// The first `count` code points.
std::string_view FirstCharacters(std::string_view utf8, std::size_t count);

struct PartitionField {
  int source_id = 0;
  int id = 0;
  std::string name;
  Transform transform;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;

  // Format 1 replaces a dropped field with a void one.
  bool IsUnpartitioned() const;
};

// One value for each field of a spec.
using PartitionTuple = std::vector<Value>;

struct TupleLess {
  bool operator()(const PartitionTuple& left, const PartitionTuple& right) const;
};

std::vector<PartitionField> ParsePartitionFields(const nlohmann::json& fields);
nlohmann::json ToJson(const std::vector<PartitionField>& fields);

}  // namespace forage::iceberg
