#include "warehouse/buckets/bucket_keys.h"

#include <cmath>
#include <ranges>

#include "types/whole_number.h"

namespace forage {
namespace {

// A column as HiveHash reads it.
class HashedColumn {
 public:
  explicit HashedColumn(const ColumnView& view)
      : view_(&view), children_(view.children().begin(), view.children().end()) {}

  const HiveType& type() const { return view_->type(); }
  bool IsNull(std::int64_t row) const { return view_->IsNull(row); }
  std::string_view Text(std::int64_t row) const { return view_->Bytes(row); }
  Int128 Wide(std::int64_t row) const { return WholeNumberAt(*view_, row); }
  auto Elements(std::int64_t row) const {
    return std::views::iota(std::int64_t{view_->Begin(row)}, std::int64_t{view_->End(row)});
  }
  const std::vector<HashedColumn>& children() const { return children_; }

 private:
  const ColumnView* view_;
  std::vector<HashedColumn> children_;
};

// Zero ends the bytes, so zeros and ones are escaped.
void AppendOrderedBytes(std::string_view bytes, ByteBuffer& out) {
  char* next = out.Room(2 * bytes.size() + 1);
  for (const char byte : bytes) {
    const bool is_escaped = byte == 0 || byte == 1;
    if (is_escaped) *next++ = 1;
    *next++ = is_escaped ? static_cast<char>(byte + 1) : byte;
  }
  *next++ = 0;
  out.Keep(next);
}

void AppendOrderedScalar(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  const std::size_t width = std::max<std::size_t>(FixedWidthOf(column.kind()), 1);
  const auto sign = static_cast<unsigned __int128>(1) << (8 * width - 1);
  auto bits = static_cast<unsigned __int128>(WholeNumberAt(column, row));
  if (column.type().IsFloating()) {
    if (std::isnan(width == 4 ? column.Value<float>(row) : column.Value<double>(row))) {
      bits = sign - 1;  // After all numbers.
    } else if ((bits & sign) != 0) {
      bits ^= sign - 1;
    }
  }
  bits ^= sign;
  char* next = out.Room(width);
  for (std::size_t i = width; i-- > 0;) *next++ = static_cast<char>(bits >> 8 * i);
  out.Keep(next);
}

// In the order in which Hive's shuffle sorts: NULL first, and a list before a longer one.
void AppendOrderedValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  out.AppendValue(!column.IsNull(row));
  if (column.IsNull(row)) return;
  if (column.type().IsText() || column.kind() == TypeKind::kBinary) {
    AppendOrderedBytes(column.Bytes(row), out);
  } else if (!column.type().IsNested()) {
    AppendOrderedScalar(column, row, out);
  } else if (column.kind() == TypeKind::kStruct) {
    for (const ColumnView& field : column.children()) AppendOrderedValue(field, row, out);
  } else {
    for (std::int64_t element = column.Begin(row); element < column.End(row); ++element) {
      out.AppendValue(true);
      for (const ColumnView& child : column.children()) AppendOrderedValue(child, element, out);
    }
    out.AppendValue(false);
  }
}

// From release 3 on, Hive hashes a timestamp's wall-clock time and not its instant.
TimeZone ZoneOfBucketHash(Warehouse& warehouse) {
  if (warehouse.catalog().Release() >= HiveRelease::k3) return TimeZone::Utc();
  return TimeZone::Find(warehouse.settings().timezone).value_or(TimeZone::Utc());
}

}  // namespace

BucketKeys::BucketKeys(Warehouse& warehouse, const Table& table, const Bucketing& bucketing,
                       const Schema& columns)
    : count_(bucketing.count), version_(HashVersionOf(table)), zone_(ZoneOfBucketHash(warehouse)) {
  for (const std::string& name : bucketing.columns)
    hashed_.push_back(FindColumn(columns, name).value());
  for (const auto& [name, descending] : bucketing.sorted_by)
    sorted_.push_back({FindColumn(columns, name).value(), descending});
}

void BucketKeys::FindBuckets(std::span<const ColumnView> columns, std::int64_t begin,
                             std::span<int> buckets) const {
  std::vector<HashedColumn> keys;
  keys.reserve(hashed_.size());
  for (const std::size_t position : hashed_) keys.emplace_back(columns[position]);
  const HiveHash hash(version_, zone_);
  for (int& bucket : buckets)
    bucket = BucketOfHash(hash.OfRow<HashedColumn>(keys, begin++), count_);
}

void BucketKeys::AppendSortKey(std::span<const ColumnView> columns, std::int64_t row,
                               ByteBuffer& out) const {
  for (const auto& [position, descending] : sorted_) {
    const std::size_t start = out.size();
    AppendOrderedValue(columns[position], row, out);
    if (!descending) continue;
    for (char& byte : std::span(out.data() + start, out.size() - start))
      byte = static_cast<char>(~byte);
  }
}

}  // namespace forage
