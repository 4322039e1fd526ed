#include "types/hive_hash.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/murmur3.h"

namespace forage {
namespace {

constexpr std::uint32_t kHiveMurmurSeed = 104'729;

// The bytes of one scalar, as Hive hands them to Murmur.
class MurmurInput {
 public:
  MurmurInput& AddBigEndian(Int128 value, int size) {
    while (size-- > 0) bytes_[size_++] = static_cast<char>(value >> 8 * size);
    return *this;
  }

  // As Hadoop's WritableUtils.writeVLong().
  void AddVariableLength(std::int64_t value) {
    if (value >= -112 && value <= 127) {
      AddBigEndian(value, 1);
      return;
    }
    const std::uint64_t magnitude = value < 0 ? ~value : value;
    const int size = static_cast<int>(std::bit_width(magnitude) + 7) / 8;
    AddBigEndian((value < 0 ? -120 : -112) - size, 1).AddBigEndian(magnitude, size);
  }

  std::uint32_t Hash() const {
    return Murmur3<std::int8_t>({bytes_.data(), size_}, kHiveMurmurSeed);
  }

 private:
  std::array<char, 32> bytes_ = {};
  std::size_t size_ = 0;
};

std::uint32_t MurmurOfNumber(Int128 value, int size) {
  return MurmurInput().AddBigEndian(value, size).Hash();
}

// Of the bytes of a TimestampWritable.
std::uint32_t MurmurOfTimestamp(Timestamp time) {
  std::int64_t reversed_nanos = 0;
  for (std::int64_t rest = time.nanos, digit = 0; digit < 9; ++digit, rest /= 10) {
    reversed_nanos = reversed_nanos * 10 + rest % 10;
  }
  const bool has_high_bits = time.seconds < 0 || time.seconds > INT32_MAX;
  const bool has_more = has_high_bits || reversed_nanos != 0;
  MurmurInput input;
  input.AddBigEndian((time.seconds & INT32_MAX) | (has_more ? std::int64_t{1} << 31 : 0), 4);
  if (has_more) input.AddVariableLength(has_high_bits ? ~reversed_nanos : reversed_nanos);
  if (has_high_bits) input.AddVariableLength(time.seconds >> 31);
  return input.Hash();
}

// Returns the scale that is left.
int DropTrailingZeros(Int128& unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return scale;
}

// Of the bytes of a BigInteger.
std::uint32_t MurmurOfDecimal(Int128 unscaled, int scale) {
  DropTrailingZeros(unscaled, scale);
  int size = 1;
  for (Int128 rest = unscaled >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
  return MurmurOfNumber(unscaled, size);
}

std::uint32_t JavaHashOfLong(std::uint64_t bits) {
  return static_cast<std::uint32_t>(bits ^ bits >> 32);
}

// Java has one NaN of each width.
Int128 WithOneNan(TypeKind kind, Int128 bits) {
  if (kind == TypeKind::kFloat && std::isnan(std::bit_cast<float>(static_cast<std::int32_t>(bits))))
    return 0x7FC00000;
  if (kind == TypeKind::kDouble &&
      std::isnan(std::bit_cast<double>(static_cast<std::int64_t>(bits))))
    return 0x7FF8000000000000;
  return bits;
}

}  // namespace

std::uint32_t HiveHash::OfBytes(TypeKind kind, std::string_view bytes) const {
  if (version_ == Version::kMurmur) return Murmur3<std::int8_t>(bytes, kHiveMurmurSeed);
  std::uint32_t hash = kind == TypeKind::kString ? 0 : 1;
  for (const char byte : bytes) hash = hash * kFactor + static_cast<std::int8_t>(byte);
  return hash;
}

std::uint32_t HiveHash::OfScalar(const HiveType& type, Int128 bits) const {
  bits = WithOneNan(type.kind, bits);
  if (version_ == Version::kJava) return JavaHashOf(type, bits);
  switch (type.kind) {
    case TypeKind::kBoolean:
    case TypeKind::kTinyInt:
      return static_cast<std::uint32_t>(bits);
    case TypeKind::kSmallInt:
      return MurmurOfNumber(bits, 2);
    case TypeKind::kBigInt:
      return MurmurOfNumber(bits, 8);
    // Hive converts the bits, as a whole number, to a floating-point number once more.
    case TypeKind::kFloat:
      return MurmurOfNumber(
          std::bit_cast<std::int32_t>(static_cast<float>(static_cast<std::int32_t>(bits))), 4);
    case TypeKind::kDouble:
      return MurmurOfNumber(
          std::bit_cast<std::int64_t>(static_cast<double>(static_cast<std::int64_t>(bits))), 8);
    case TypeKind::kDecimal:
      return MurmurOfDecimal(bits, type.scale);
    case TypeKind::kTimestamp:
      return MurmurOfTimestamp(Timestamp::FromNanos(bits));
    default:
      return MurmurOfNumber(JavaHashOf(type, bits), 4);
  }
}

std::uint32_t HiveHash::JavaHashOf(const HiveType& type, Int128 bits) const {
  switch (type.kind) {
    case TypeKind::kBigInt:
    case TypeKind::kDouble:
      return JavaHashOfLong(static_cast<std::uint64_t>(bits));
    case TypeKind::kDecimal: {
      const int scale = DropTrailingZeros(bits, type.scale);
      const Int128 size = bits < 0 ? -bits : bits;
      std::uint32_t hash = 0;
      for (int shift = 96; shift >= 0; shift -= 32) {
        hash = hash * kFactor + static_cast<std::uint32_t>(size >> shift);
      }
      return (bits < 0 ? -hash : hash) * kFactor + scale;
    }
    case TypeKind::kTimestamp: {
      const Timestamp utc = zone_.ToUtc(Timestamp::FromNanos(bits));
      return JavaHashOfLong(static_cast<std::uint64_t>(utc.seconds) << 30 | utc.nanos);
    }
    case TypeKind::kIntervalDayTime: {  // As Apache Commons' HashCodeBuilder joins two fields.
      const auto seconds = static_cast<std::uint64_t>(bits / kNanosPerSecond);
      return (17 * 37 + JavaHashOfLong(seconds)) * 37 +
             static_cast<std::uint32_t>(bits % kNanosPerSecond);
    }
    default:
      return static_cast<std::uint32_t>(bits);
  }
}

}  // namespace forage
