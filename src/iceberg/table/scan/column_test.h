#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/skipping/passing_values.h"
#include "iceberg/table/scan/file_filter.h"
#include "iceberg/table/scan/value_ranges.h"

namespace forage::iceberg {

using engine::PassingValues;

// One comparison, as a test of what manifests say about its column.
class ColumnTest {
 public:
  // The field must outlive it.
  ColumnTest(const Metadata& metadata, const Field& field, PassingValues passing);

  bool IsExact() const { return is_exact_; }

  Match Test(const ManifestFile& manifest) const;
  // `metrics` may be null.
  Match Test(int spec_id, const PartitionTuple& partition, const ColumnMetrics* metrics) const;

 private:
  // A partition field that is made from the column.
  struct Derived {
    std::size_t position = 0;
    Transform transform;
    Type type;
    std::optional<std::vector<std::int64_t>> buckets;  // Those of the values that may pass.
  };

  // What some rows may hold in the column.
  struct Extent {
    bool has_null = true;
    bool has_nan = false;
    bool has_others = true;  // Neither NULL nor NaN, and in `range`.
    bool others_fail = false;
    ValueRange range;
  };

  const std::vector<Derived>& DerivedIn(int spec_id) const;
  void NarrowToPartitions(const Derived& derived, const Value& lower, const Value& upper,
                          Extent& extent) const;
  void NarrowToMetrics(const ColumnMetrics& metrics, Extent& extent) const;
  Match Judge(const Extent& extent) const;

  const Type& type_;
  PassingValues passing_;
  bool is_exact_;
  std::map<int, std::vector<Derived>> derived_;  // By spec.
};

}  // namespace forage::iceberg
