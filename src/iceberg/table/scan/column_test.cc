#include "iceberg/table/scan/column_test.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "iceberg/table/scan/field_binder.h"

namespace forage::iceberg {
namespace {

bool IsNanValue(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isnan(*real);
}

// Early writers let NaN be a bound, and text that is not UTF-8 is read as other text.
bool IsUsableBound(const Value& value, const Type& type) {
  return !IsNanValue(value) &&
         (type.kind != Kind::kString || IsValidUtf8(std::get<std::string>(value)));
}

}  // namespace

ColumnTest::ColumnTest(const Metadata& metadata, const Field& field, PassingValues passing)
    : type_(field.type), passing_(std::move(passing)), is_exact_(passing_.IsExact()) {
  if (!FitsPartitionValues(metadata, field)) return;
  for (const PartitionSpec& spec : metadata.specs) {
    for (std::size_t i = 0; i < spec.fields.size(); ++i) {
      const Transform& transform = spec.fields[i].transform;
      if (spec.fields[i].source_id != field.id || transform.kind == Transform::Kind::kVoid ||
          !transform.Accepts(type_)) {
        continue;
      }
      derived_[spec.id].push_back(
          {i, transform, transform.ResultType(type_),
           transform.KeepsOrder() ? std::nullopt : BucketsOf(passing_.possible, transform, type_)});
    }
  }
}

Match ColumnTest::Test(const ManifestFile& manifest) const {
  Extent extent{.has_nan = type_.IsFloating()};
  for (const Derived& derived : DerivedIn(manifest.spec_id)) {
    if (derived.position >= manifest.partitions.size()) continue;
    const FieldSummary& summary = manifest.partitions[derived.position];
    extent.has_null &= summary.contains_null;
    extent.has_nan &= summary.contains_nan.value_or(true);
    if (summary.lower_bound && summary.upper_bound) {
      NarrowToPartitions(derived, DecodeValue(*summary.lower_bound, derived.type),
                         DecodeValue(*summary.upper_bound, derived.type), extent);
    }
  }
  return Judge(extent);
}

Match ColumnTest::Test(int spec_id, const PartitionTuple& partition,
                       const ColumnMetrics* metrics) const {
  Extent extent{.has_nan = type_.IsFloating()};
  for (const Derived& derived : DerivedIn(spec_id)) {
    const Value& value = partition.at(derived.position);
    extent.has_null &= IsNull(value);
    extent.has_nan &= IsNanValue(value);
    extent.has_others &= !IsNull(value) && !IsNanValue(value);
    if (extent.has_others) NarrowToPartitions(derived, value, value, extent);
  }
  if (metrics != nullptr) NarrowToMetrics(*metrics, extent);
  return Judge(extent);
}

const std::vector<ColumnTest::Derived>& ColumnTest::DerivedIn(int spec_id) const {
  static const std::vector<Derived> kNone;
  const auto found = derived_.find(spec_id);
  return found == derived_.end() ? kNone : found->second;
}

void ColumnTest::NarrowToPartitions(const Derived& derived, const Value& lower, const Value& upper,
                                    Extent& extent) const {
  if (derived.buckets) {
    const auto first = std::ranges::lower_bound(*derived.buckets, std::get<std::int64_t>(lower));
    extent.others_fail |= first == derived.buckets->end() || *first > std::get<std::int64_t>(upper);
  }
  if (!derived.transform.KeepsOrder() || !IsUsableBound(lower, derived.type) ||
      !IsUsableBound(upper, derived.type)) {
    return;
  }
  const ValueRange first = SourceRange(derived.transform, lower, type_);
  if (&lower == &upper) return extent.range.Narrow(first);
  const ValueRange last = SourceRange(derived.transform, upper, type_);
  // The greatest result may have wrapped around, and then stands for the least values.
  extent.range.Narrow({std::min(first.begin, last.begin), last.end});
}

void ColumnTest::NarrowToMetrics(const ColumnMetrics& metrics, Extent& extent) const {
  // Those of a nested column count its leaves.
  if (type_.IsNested()) return;
  extent.has_null &= metrics.null_count != 0;
  extent.has_nan &= metrics.nan_count != 0;
  if (metrics.value_count && metrics.null_count && *metrics.null_count >= 0) {
    const std::int64_t present = *metrics.value_count - *metrics.null_count;
    extent.has_nan &= present != 0;
    extent.has_others &= present != metrics.nan_count.value_or(0);
  }
  // Java orders UUIDs as signed numbers.
  if (type_.kind == Kind::kUuid) return;
  const Value lower = metrics.lower_bound ? DecodeValue(*metrics.lower_bound, type_) : Value();
  const Value upper = metrics.upper_bound ? DecodeValue(*metrics.upper_bound, type_) : Value();
  ValueRange range;
  for (const Value* bound : {&lower, &upper}) {
    if (!IsNull(*bound) && !IsUsableBound(*bound, type_)) return;
  }
  if (!IsNull(lower)) range.begin = PointOf(lower);
  if (!IsNull(upper)) range.end = PointAfter(PointOf(upper), type_);
  extent.range.Narrow(range);
}

Match ColumnTest::Judge(const Extent& extent) const {
  const bool has_nothing = !extent.has_null && !extent.has_nan && !extent.has_others;
  // The metadata contradicts itself, so only the rows can tell.
  if (has_nothing || (extent.has_others && extent.range.IsEmpty())) return Match::kSome;
  bool may_pass = extent.has_null && passing_.includes_null;
  bool may_fail = extent.has_null && !passing_.includes_null;
  const auto add = [&](const ValueRange& range) {
    may_pass |= passing_.possible.Overlaps(range);
    may_fail |= !passing_.certain.Contains(range);
  };
  if (extent.has_nan) {
    const Point nan = PointOf(std::nan(""));
    add({nan, PointAfter(nan, type_)});
  }
  if (extent.has_others && !extent.others_fail) add(extent.range);
  may_fail |= extent.has_others && extent.others_fail;
  if (!may_pass) return Match::kNone;
  return may_fail ? Match::kSome : Match::kAll;
}

}  // namespace forage::iceberg
