#include "formats/orc/orc_statistics.h"

#include <bit>
#include <functional>

#include "formats/orc/orc_protobuf.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// The fields of a column's statistics. Those between the first and the last are its details.
enum OrcStatisticsField {
  kCountField = 1,
  kIntegersField,
  kRealsField,
  kStringsField,
  kBooleansField,
  kDecimalsField,
  kDatesField,
  kBinariesField,
  kTimestampsField,
  kHasNullField,
};

enum OrcDetailsField { kLeastField = 1, kSumField = 3, kLeastUtcField = 3 };

// Two messages of details, of stripes that both have values.
struct OrcDetails {
  std::string_view left;
  std::string_view right;

  // What `merge` makes of the two fields. It is left out if either lacks it.
  std::string Merged(int id, const auto& merge) const {
    const auto first = FindProtobufField(left, id);
    const auto second = FindProtobufField(right, id);
    return first && second ? std::string(merge(*first, *second)) : "";
  }

  // The greatest value's field follows the least's.
  std::string Bounds(int least_id, const auto& key) const {
    const auto lesser = [&](auto& a, auto& b) { return std::ranges::min(a, b, {}, key).whole; };
    const auto greater = [&](auto& a, auto& b) { return std::ranges::max(a, b, {}, key).whole; };
    return Merged(least_id, lesser) + Merged(least_id + 1, greater);
  }

  std::string WholeSum(int id) const {
    return Merged(id, [&](const ProtobufField& a, const ProtobufField& b) {
      std::int64_t sum = 0;
      return __builtin_add_overflow(a.Signed(), b.Signed(), &sum) ? "" : SignedField(id, sum);
    });
  }

  std::string Merge(int kind, const orc::Type& column) const {
    const auto real = [](const ProtobufField& field) {
      return std::bit_cast<double>(field.number);
    };
    switch (kind) {
      case kIntegersField:
      case kDatesField:
        return Bounds(kLeastField, &ProtobufField::Signed) + WholeSum(kSumField);
      case kRealsField:
        return Bounds(kLeastField, real) + Merged(kSumField, [&](auto& a, auto& b) {
                 return RealField(kSumField, real(a) + real(b));
               });
      case kStringsField:
        return Bounds(kLeastField, &ProtobufField::bytes) + WholeSum(kSumField);
      case kBooleansField:  // A list whose one number counts the true values.
        return Merged(1, [](ProtobufField a, ProtobufField b) {
          return BytesField(1, Varint(TakeVarint(a.bytes) + TakeVarint(b.bytes)));
        });
      case kDecimalsField:
        return Bounds(kLeastField, [&](const ProtobufField& field) {
          return UnscaledOrcDecimal(orc::Decimal(std::string(field.bytes)), column);
        });
      case kBinariesField:
        return WholeSum(1);
      default:
        return Bounds(kLeastUtcField, &ProtobufField::Signed);
    }
  }
};

}  // namespace

std::optional<Int128> UnscaledOrcDecimal(const orc::Decimal& bound, const orc::Type& column) {
  const int missing_places = static_cast<int>(column.getScale()) - bound.scale;
  Int128 value = Int128{bound.value.getHighBits()} << 64 | bound.value.getLowBits();
  if (missing_places < 0 || __builtin_mul_overflow(value, PowerOfTen(missing_places), &value)) {
    return std::nullopt;
  }
  return value;
}

std::string AsStringStatistics(std::string_view statistics) {
  std::string converted;
  for (const ProtobufField& field : ProtobufFields(statistics)) {
    const auto sum = FindProtobufField(field.bytes, 1);
    converted += field.id != kBinariesField
                     ? std::string(field.whole)
                     : BytesField(kStringsField, sum ? SignedField(kSumField, sum->Signed()) : "");
  }
  return converted;
}

std::string MergeOrcStatistics(const orc::Type& column, std::string_view left,
                               std::string_view right) {
  const auto field = [](std::string_view message, int id) {
    return FindProtobufField(message, id).value_or(ProtobufField());
  };
  const std::uint64_t left_count = field(left, kCountField).number;
  const std::uint64_t right_count = field(right, kCountField).number;
  std::string merged = NumberField(kCountField, left_count + right_count);
  for (const ProtobufField& details : ProtobufFields(left_count == 0 ? right : left)) {
    if (details.id <= kCountField || details.id >= kHasNullField) continue;
    const OrcDetails both = {details.bytes, field(right, details.id).bytes};
    merged += left_count == 0 || right_count == 0
                  ? std::string(details.whole)
                  : BytesField(details.id, both.Merge(details.id, column));
  }
  return merged + NumberField(kHasNullField, field(left, kHasNullField).number |
                                                 field(right, kHasNullField).number);
}

}  // namespace forage
