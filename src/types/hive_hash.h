#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "types/calendar.h"
#include "types/hive_type.h"
#include "types/time_zone.h"

namespace forage {

// Hive's hashes of values, by which rows find their buckets.
class HiveHash {
 public:
  enum class Version {
    kJava = 1,    // hash(), and the buckets of Hive 2.
    kMurmur = 2,  // murmur_hash(), and the buckets of Hive 3 and later.
  };

  // Java's hash takes a timestamp for an instant in the zone, which must outlive this.
  HiveHash(Version version, const TimeZone& zone) : version_(version), zone_(zone) {}

  // A `Reader` has type(), IsNull(row) and children() as a ColumnView does, and also:
  //   Text(row)      text or binary
  //   Wide(row)      the bits of any other scalar, as a signed number
  //   Elements(row)  the rows of children() that belong to an array or a map
  template <typename Reader, typename Row>
  std::uint32_t OfRow(std::span<const Reader> columns, Row row) const {
    std::uint32_t hash = 0;
    for (const Reader& column : columns) hash = hash * kFactor + OfValue(column, row);
    return hash;
  }

 private:
  static constexpr std::uint32_t kFactor = 31;

  template <typename Reader, typename Row>
  std::uint32_t OfValue(const Reader& in, Row row) const {
    if (in.IsNull(row)) return 0;
    const HiveType& type = in.type();
    if (type.IsText() || type.kind == TypeKind::kBinary) return OfBytes(type.kind, in.Text(row));
    if (!type.IsNested()) return OfScalar(type, in.Wide(row));
    if (type.kind == TypeKind::kStruct) return OfRow<Reader>(in.children(), row);
    // Hive hashes a map's values in Java's way under both versions.
    const HiveHash java(Version::kJava, zone_);
    std::uint32_t hash = 0;
    for (const auto element : in.Elements(row)) {
      const std::uint32_t first = OfValue(in.children()[0], element);
      hash = type.kind == TypeKind::kArray
                 ? hash * kFactor + first
                 : hash + (first ^ java.OfValue(in.children()[1], element));
    }
    return hash;
  }

  std::uint32_t OfBytes(TypeKind kind, std::string_view bytes) const;
  std::uint32_t OfScalar(const HiveType& type, Int128 bits) const;
  std::uint32_t JavaHashOf(const HiveType& type, Int128 bits) const;

  Version version_;
  const TimeZone& zone_;
};

constexpr int BucketOfHash(std::uint32_t hash, int bucket_count) {
  return static_cast<int>(hash & INT32_MAX) % bucket_count;
}

}  // namespace forage
