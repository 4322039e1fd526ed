#include "engine/aggregates/value_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

namespace forage::engine {
namespace {

// A smaller value never has a larger key. Values of up to 8 bytes differ in their keys.
std::uint64_t RadixKeyOf(const VectorReader& values, Row row) {
  constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
  if (values.type().IsNested()) return 0;
  if (values.width_bytes() == 0) {
    const std::string_view text = values.Text(row);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, text.data(), std::min(text.size(), sizeof bytes));
    return __builtin_bswap64(bytes);
  }
  if (values.type().IsFloating()) {
    if (std::isnan(values.Real(row))) return UINT64_MAX;
    const auto bits = std::bit_cast<std::uint64_t>(values.Real(row) + 0.0);
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  }
  return static_cast<std::uint64_t>(std::clamp<Int128>(values.Wide(row), INT64_MIN, INT64_MAX)) ^
         kSignBit;
}

// Sorts the rows stably by their keys. `spare` is as long, and is overwritten.
void SortByKeys(const std::vector<std::uint64_t>& keys, std::vector<std::uint32_t>& rows,
                std::vector<std::uint32_t>& spare) {
  constexpr std::size_t kRadixSortRowsMin = 128;
  if (rows.size() < kRadixSortRowsMin) {
    std::ranges::sort(rows, {}, [&](Row row) { return std::pair(keys[row], row); });
    return;
  }
  std::uint64_t varying = 0;
  for (const std::uint64_t key : keys) varying |= key ^ keys[0];
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(std::uint64_t{0xFF} << shift);
    std::array<std::uint32_t, 256> starts = {};
    for (const std::uint64_t key : keys) ++starts[key >> shift & 0xFF];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const std::uint32_t row : rows) spare[starts[keys[row] >> shift & 0xFF]++] = row;
    rows.swap(spare);
  }
}

}  // namespace

ValueOrder::ValueOrder(const VectorReader& values)
    : rows_(values.size()), ranks_(values.size()), repeats_(values.size() + 1) {
  std::vector<std::uint64_t> keys(values.size());
  for (Row row = 0; row < keys.size(); ++row) keys[row] = RadixKeyOf(values, row);
  std::iota(rows_.begin(), rows_.end(), 0U);
  SortByKeys(keys, rows_, ranks_);

  const bool keys_are_exact = values.width_bytes() > 0 && values.width_bytes() <= 8;
  const auto is_less = [&](Row a, Row b) { return CompareValues(values, a, values, b) < 0; };
  for (std::size_t first = 0, end = 0; first < rows_.size(); first = end) {
    while (end < rows_.size() && keys[rows_[end]] == keys[rows_[first]]) ++end;
    const std::span tied = std::span(rows_).subspan(first, end - first);
    if (!keys_are_exact && !std::ranges::is_sorted(tied, is_less))
      std::ranges::stable_sort(tied, is_less);
    const bool are_equal = keys_are_exact || !is_less(tied.front(), tied.back());
    for (std::size_t rank = first + 1; rank < end; ++rank)
      repeats_[rank] = are_equal || !is_less(rows_[rank - 1], rows_[rank]);
  }
  for (std::uint32_t rank = 0; rank < rows_.size(); ++rank) ranks_[rows_[rank]] = rank;
}

}  // namespace forage::engine
