#include "formats/orc/orc_skipping.h"

#include <cmath>
#include <utility>

#include "base/cancellation.h"
#include "formats/orc/orc_statistics.h"
#include "formats/orc/orc_values.h"
#include "types/column_view.h"
#include "types/value_parse.h"

namespace forage {
namespace {

using KnownRange = std::optional<ValueRange>;

// Hive before 0.14 merged its bounds wrongly (HIVE-8732), and ordered strings as UTF-16.
bool HasSoundStatistics(const orc::Reader& file) {
  const orc::WriterId writer = file.getWriterId();
  return file.hasCorrectStatistics() &&
         (writer == orc::ORC_JAVA_WRITER || writer == orc::ORC_CPP_WRITER ||
          writer == orc::PRESTO_WRITER || writer == orc::TRINO_WRITER);
}

// Nothing unless all lie within the limit. A value beyond it is read as another, or as NULL.
KnownRange WholeRange(Int128 least, Int128 greatest, Int128 limit) {
  if (least < -limit || greatest >= limit) return std::nullopt;
  return ValueRange{{least}, {greatest + 1}};
}

// A NaN spoils the bounds, and shows only in the sum.
KnownRange RealRange(const orc::DoubleColumnStatistics& reals, bool is_float) {
  if (!reals.hasSum() || std::isnan(reals.getSum()) || std::isnan(reals.getMinimum())) return {};
  // A writer may have seen a float as the double that it was given.
  const auto point = [&](double real) {
    return Point::OfReal(is_float ? static_cast<float>(real) : real);
  };
  return ValueRange{point(reals.getMinimum()), point(reals.getMaximum()).NextNumber()};
}

KnownRange DecimalRange(const orc::Reader& file, const orc::Type& column,
                        const orc::DecimalColumnStatistics& decimals) {
  constexpr std::uint64_t kLongDigitsMax = 18;
  // That version's bounds of short decimals are wrong (ORC-517).
  if (column.getPrecision() == 0 ||
      (file.getWriterId() == orc::ORC_JAVA_WRITER && column.getPrecision() <= kLongDigitsMax &&
       file.getWriterVersion() == orc::WriterVersion_ORC_135)) {
    return std::nullopt;
  }
  const auto least = UnscaledOrcDecimal(decimals.getMinimum(), column);
  const auto greatest = UnscaledOrcDecimal(decimals.getMaximum(), column);
  const Int128 limit = PowerOfTen(static_cast<int>(column.getPrecision()));
  return least && greatest && *least > -limit ? WholeRange(*least, *greatest, limit) : std::nullopt;
}

// A day has `per_day` of their units. Days before the Gregorian reform depend on the calendar.
KnownRange TimeRange(Int128 least, Int128 greatest, Int128 per_day) {
  constexpr std::int64_t kDaysMax = 10'000'000;
  static_assert(IsPlausibleTime(kDaysMax * kSecondsPerDay));
  KnownRange range = WholeRange(least, greatest, kDaysMax * per_day);
  const Int128 reform = kFirstGregorianDay * per_day;
  if (!range || least >= reform) return range;
  return ValueRange{Point::Least(), {std::max(reform, greatest + 1)}};
}

KnownRange TimestampRange(const orc::Reader& file, const orc::Type& column,
                          const orc::TimestampColumnStatistics& times) {
  constexpr Int128 kDayNanos = kSecondsPerDay * kNanosPerSecond;
  if (file.getWriterVersion() < orc::WriterVersion_ORC_135) return std::nullopt;
  // Bounds are rounded, and some of Java's are off by a zone. An instant's depend on the reader's.
  const bool is_wall_clock =
      file.getWriterId() == orc::ORC_CPP_WRITER && column.getKind() == orc::TIMESTAMP;
  const Int128 doubt = is_wall_clock ? 2 * kNanosPerSecond : 2 * kDayNanos;
  return TimeRange(Int128{times.getMinimum()} * 1'000'000 - doubt,
                   Int128{times.getMaximum()} * 1'000'000 + doubt, kDayNanos);
}

KnownRange StringRange(const orc::StringColumnStatistics& strings) {
  // liborc's writer compares strings only up to their first zero byte.
  const std::string& least = strings.getMinimum();
  const std::string& greatest = strings.getMaximum();
  if (least.find('\0') != std::string::npos || greatest.find('\0') != std::string::npos) return {};
  return TextRange(least, greatest);
}

template <typename Statistics>
ColumnBounds BoundsFrom(const orc::ColumnStatistics& any, std::int64_t row_count,
                        const auto& range_of) {
  const auto* statistics = dynamic_cast<const Statistics*>(&any);
  if (statistics == nullptr) return {};
  if (any.getNumberOfValues() == 0) return {.may_hold_values = !any.hasNull()};
  // Java leaves out the bounds of long strings.
  KnownRange range =
      statistics->hasMinimum() && statistics->hasMaximum() ? range_of(*statistics) : std::nullopt;
  if (!range) return {};
  return {.may_hold_null = any.hasNull() || std::cmp_not_equal(any.getNumberOfValues(), row_count),
          .range = *std::move(range)};
}

ColumnBounds OrcBoundsOf(const orc::Reader& file, const orc::Type& column,
                         const orc::ColumnStatistics& any, std::int64_t rows) {
  if (!HasSoundStatistics(file)) return {};
  switch (column.getKind()) {
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
    case orc::LONG:
      return BoundsFrom<orc::IntegerColumnStatistics>(any, rows, [&](auto& numbers) {
        const std::size_t bits = 8 * FixedWidthOf(StoredOrcType(column).kind);
        return WholeRange(numbers.getMinimum(), numbers.getMaximum(), Int128{1} << (bits - 1));
      });
    case orc::FLOAT:
    case orc::DOUBLE:
      return BoundsFrom<orc::DoubleColumnStatistics>(
          any, rows, [&](auto& reals) { return RealRange(reals, column.getKind() == orc::FLOAT); });
    case orc::DECIMAL:
      return BoundsFrom<orc::DecimalColumnStatistics>(
          any, rows, [&](auto& decimals) { return DecimalRange(file, column, decimals); });
    case orc::DATE:
      return BoundsFrom<orc::DateColumnStatistics>(
          any, rows, [](auto& days) { return TimeRange(days.getMinimum(), days.getMaximum(), 1); });
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return BoundsFrom<orc::TimestampColumnStatistics>(
          any, rows, [&](auto& times) { return TimestampRange(file, column, times); });
    case orc::STRING:
    case orc::VARCHAR:  // Not CHAR, whose bounds have padding that a query's values lack.
      return BoundsFrom<orc::StringColumnStatistics>(any, rows, StringRange);
    default:
      return {};
  }
}

}  // namespace

ColumnBounds OrcFileBounds(const orc::Reader& file, const orc::Type& column) {
  try {
    return OrcBoundsOf(file, column, *file.getColumnStatistics(column.getColumnId()),
                       static_cast<std::int64_t>(file.getNumberOfRows()));
  } catch (const std::logic_error&) {
    return {};  // The file has none, or they do not parse.
  }
}

void OrcSkipping::AddColumn(const WantedColumn& wanted, const orc::Type* stored) {
  if (filter_ == nullptr) return;
  if (stored == nullptr ||
      KeepsBounds(DeclaredOrcType(*stored, StoredOrcType(*stored)), wanted.column.type)) {
    columns_[wanted.position] = stored;
  }
}

bool OrcSkipping::MayMatch(const BoundsOf& bounds_of) const {
  return filter_->MayMatch([&](std::size_t position) -> ColumnBounds {
    const auto found = columns_.find(position);
    if (found == columns_.end()) return {};
    if (found->second == nullptr) return {.may_hold_values = false};
    return bounds_of(*found->second);
  });
}

OrcRowRange OrcSkipping::NextRange() {
  if (next_stripe_ == 0 && filter_ != nullptr &&
      !MayMatch([&](const orc::Type& column) { return OrcFileBounds(file_, column); })) {
    return {};
  }
  while (ranges_.empty() && next_stripe_ < file_.getNumberOfStripes()) {
    ThrowIfCancelled();
    const auto stripe = file_.getStripe(next_stripe_++);
    const std::int64_t begin = next_stripe_row_;
    next_stripe_row_ += static_cast<std::int64_t>(stripe->getNumberOfRows());
    if (std::cmp_less(stripe->getOffset(), read_.begin_byte)) {
      first_row_ = next_stripe_row_;
    } else if (std::cmp_less(stripe->getOffset(), read_.end_byte) && begin < next_stripe_row_) {
      AddRanges(next_stripe_ - 1, {begin, next_stripe_row_});
    }
  }
  if (ranges_.empty()) return {};
  const OrcRowRange range = ranges_.front();
  ranges_.pop_front();
  return range;
}

void OrcSkipping::AddRanges(std::uint64_t stripe, OrcRowRange rows) {
  const std::int64_t row_count = rows.end - rows.begin;
  const auto group_rows = static_cast<std::int64_t>(file_.getRowIndexStride());
  const bool has_groups = group_rows > 0 && row_count > group_rows;
  const bool is_whole_file = file_.getNumberOfStripes() == 1;
  if (filter_ == nullptr || (is_whole_file && !has_groups) || !HasSoundStatistics(file_) ||
      file_.getNumberOfStripeStatistics() != file_.getNumberOfStripes()) {
    return ranges_.push_back(rows);
  }
  auto statistics = file_.getStripeStatistics(stripe, /*includeRowIndex=*/false);
  if (statistics->getNumberOfColumns() <= file_.getType().getMaximumColumnId()) {
    return ranges_.push_back(rows);
  }
  const auto stripe_bounds = [&](const orc::Type& column) {
    return OrcBoundsOf(file_, column, *statistics->getColumnStatistics(column.getColumnId()),
                       row_count);
  };
  if (!MayMatch(stripe_bounds)) return;
  if (!has_groups) return ranges_.push_back(rows);
  statistics = file_.getStripeStatistics(stripe, /*includeRowIndex=*/true);
  const std::int64_t group_count = (row_count - 1) / group_rows + 1;
  for (std::int64_t group = 0; group < group_count; ++group) {
    ThrowIfCancelled();
    const std::int64_t begin = rows.begin + group * group_rows;
    const std::int64_t end = std::min(rows.end, begin + group_rows);
    const auto group_bounds = [&](const orc::Type& column) -> ColumnBounds {
      const std::uint32_t id = column.getColumnId();
      if (statistics->getNumberOfRowIndexStats(id) != group_count) return {};
      return OrcBoundsOf(file_, column, *statistics->getRowIndexStatistics(id, group), end - begin);
    };
    if (!MayMatch(group_bounds)) continue;
    if (ranges_.empty() || ranges_.back().end != begin) ranges_.push_back({begin});
    ranges_.back().end = end;
  }
}

}  // namespace forage
