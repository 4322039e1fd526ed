#include "connectors/mysql/innodb/packed_values.h"

#include <algorithm>
#include <array>

namespace forage::innodb {
namespace {

// Digits are grouped by nine, outwards from the point. The first bit is set unless the number is
// negative, in which case all bits are inverted.
constexpr int kGroupDigits = 9;
constexpr std::array<std::size_t, 10> kGroupBytes = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr std::array<std::uint32_t, 10> kGroupLimits = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

std::size_t BytesOfDigits(int digits) {
  return digits / kGroupDigits * kGroupBytes[kGroupDigits] + kGroupBytes[digits % kGroupDigits];
}

bool IsNegativeDecimal(std::string_view packed) { return Read8(packed.data()) < 0x80; }

template <typename Visit>
void ForEachDigitGroup(std::string_view packed, DecimalShape shape, const Visit& visit) {
  const std::uint64_t inversion = IsNegativeDecimal(packed) ? ~std::uint64_t{0} : 0;
  std::size_t at = 0;
  const auto take = [&](int digits) {
    if (digits == 0) return;
    const std::size_t bytes = kGroupBytes[digits];
    const std::uint64_t mask = (std::uint64_t{1} << (8 * bytes - (at == 0 ? 1 : 0))) - 1;
    const std::uint64_t group = (ReadNumber({packed.data() + at, bytes}) ^ inversion) & mask;
    if (group >= kGroupLimits[digits]) FailDamaged("a decimal has too many digits");
    visit(static_cast<std::uint32_t>(group), digits);
    at += bytes;
  };
  const int whole = shape.precision - shape.scale;
  take(whole % kGroupDigits);
  for (int i = 0; i < whole / kGroupDigits + shape.scale / kGroupDigits; ++i) take(kGroupDigits);
  take(shape.scale % kGroupDigits);
}

}  // namespace

std::size_t DecimalShape::Bytes() const {
  return BytesOfDigits(precision - scale) + BytesOfDigits(scale);
}

Int128 UnpackDecimal(std::string_view packed, DecimalShape shape) {
  Int128 value = 0;
  ForEachDigitGroup(packed, shape, [&](std::uint32_t group, int digits) {
    value = value * kGroupLimits[digits] + group;
  });
  return IsNegativeDecimal(packed) ? -value : value;
}

void AppendDecimalText(std::string_view packed, DecimalShape shape, bool keeps_leading_zeros,
                       ByteBuffer& out) {
  std::array<char, 65> all = {};
  int count = 0;
  ForEachDigitGroup(packed, shape, [&](std::uint32_t group, int digits) {
    for (int i = digits - 1; i >= 0; --i, group /= 10)
      all[count + i] = static_cast<char>('0' + group % 10);
    count += digits;
  });
  const std::string_view digits(all.data(), count);
  std::string_view whole = digits.substr(0, count - shape.scale);
  if (!keeps_leading_zeros)
    whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  if (IsNegativeDecimal(packed)) out.Append("-");
  out.Append(whole.empty() ? "0" : whole);
  if (shape.scale == 0) return;
  out.Append(".");
  out.Append(digits.substr(count - shape.scale));
}

}  // namespace forage::innodb
