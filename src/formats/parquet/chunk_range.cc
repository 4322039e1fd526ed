#include "formats/parquet/chunk_range.h"

#include <algorithm>
#include <array>
#include <limits>

#include "formats/parquet/big_endian.h"
#include "formats/parquet/plain_values.h"

namespace forage {
namespace {

// Java's and Arrow's writers leave out longer ones too.
constexpr std::size_t kRangeEndBytesMax = 4096;

// A value's first 16 bytes as a number, which settles most comparisons.
using SortPrefix = unsigned __int128;

constexpr auto kSortPrefixMasks = [] {
  std::array<SortPrefix, sizeof(SortPrefix) + 1> masks{};
  for (std::size_t size = 1; size < masks.size(); ++size)
    masks[size] = ~SortPrefix{0} << (128 - 8 * size);
  return masks;
}();

SortPrefix SortPrefixOf(std::string_view value) {
  return BigEndian128(LoadUnaligned<SortPrefix>(value.data())) &
         kSortPrefixMasks[std::min(value.size(), sizeof(SortPrefix))];
}

}  // namespace

void ChunkRange::Add(std::string_view plain) {
  if (plain.empty()) return;
  switch (column_.physical_type()) {
    case parquet::Type::BOOLEAN:
      return AddNumbers<std::uint8_t>(plain);
    case parquet::Type::INT32:
      return AddNumbers<std::int32_t>(plain);
    case parquet::Type::INT64:
      return AddNumbers<std::int64_t>(plain);
    case parquet::Type::FLOAT:
      return AddNumbers<float>(plain);
    case parquet::Type::DOUBLE:
      return AddNumbers<double>(plain);
    default:
      return AddBytes(plain);
  }
}

template <typename Number>
void ChunkRange::AddNumbers(std::string_view plain) {
  using Limits = std::numeric_limits<Number>;
  Number least = Limits::has_infinity ? Limits::infinity() : Limits::max();
  Number greatest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if (range_) {
    least = LoadUnaligned<Number>(range_->first.data());
    greatest = LoadUnaligned<Number>(range_->second.data());
  }
  for (const char* at = plain.begin(); at != plain.end(); at += sizeof(Number)) {
    const auto value = LoadUnaligned<Number>(at);  // NaN passes neither test.
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  if (least > greatest) return;
  if constexpr (Limits::has_infinity) {  // The range must take in both zeros.
    if (least == 0) least = -Number{0};
    if (greatest == 0) greatest = 0;
  }
  const auto bytes_of = [](const Number& number) {
    return std::string(reinterpret_cast<const char*>(&number), sizeof number);
  };
  range_.emplace(bytes_of(least), bytes_of(greatest));
}

void ChunkRange::AddBytes(std::string_view plain) {
  // Only decimals are signed, and their prefixes hold all of them.
  const bool is_signed = column_.sort_order() == parquet::SortOrder::SIGNED;
  const SortPrefix sign = is_signed ? SortPrefix{1} << 127 : 0;
  const auto precedes = [&](std::string_view one, std::string_view other) {
    if (!is_signed || one[0] == other[0]) return one < other;
    return static_cast<std::int8_t>(one[0]) < static_cast<std::int8_t>(other[0]);
  };
  std::string_view least;
  std::string_view greatest;
  SortPrefix least_prefix = ~SortPrefix{0};
  SortPrefix greatest_prefix = 0;
  ForEachPlainValue(plain, PlainWidth(column_), [&](std::string_view value) {
    const SortPrefix prefix = SortPrefixOf(value) ^ sign;
    if (prefix <= least_prefix && (least.data() == nullptr || precedes(value, least))) {
      least = value;
      least_prefix = prefix;
    }
    if (prefix >= greatest_prefix && (greatest.data() == nullptr || precedes(greatest, value))) {
      greatest = value;
      greatest_prefix = prefix;
    }
  });
  // One byte more than fits is enough to compare with any value that does.
  least = least.substr(0, kRangeEndBytesMax + 1);
  greatest = greatest.substr(0, kRangeEndBytesMax + 1);
  if (!range_) range_.emplace(least, greatest);
  if (precedes(least, range_->first)) range_->first = least;
  if (precedes(range_->second, greatest)) range_->second = greatest;
}

std::optional<std::pair<std::string, std::string>> ChunkRange::Finish() && {
  if (range_ && std::max(range_->first.size(), range_->second.size()) > kRangeEndBytesMax)
    return std::nullopt;
  return std::move(range_);
}

}  // namespace forage
