#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/times.h"

// The array functions of Hive 4 and Spark.
namespace forage::engine {
namespace {

// Sets each row to the first argument's elements, as `change` leaves them.
void ChangeElements(KernelCall& call, const auto& change) {
  const VectorReader& values = call.in[0].children()[0];
  std::vector<Row> rows;
  SetRows(call, call.in.size(), [&](Row row) {
    if (RepeatsLastRow(call.in, row)) return call.out.RepeatLastRow(row);
    const RowRange elements = call.in[0].Elements(row);
    rows.assign(elements.begin(), elements.end());
    change(row, values, rows);
    SetArray(call.out, row, values, rows);
  });
}

void DistinctElements(KernelCall& call) {
  ChangeElements(call, [](Row, const auto& values, auto& rows) { DropRepeats(values, rows); });
}

void CompactElements(KernelCall& call) {
  ChangeElements(call, [](Row, const auto& values, auto& rows) {
    std::erase_if(rows, [&](Row element) { return values.IsNull(element); });
  });
}

void RemoveElements(KernelCall& call) {
  ChangeElements(call, [&](Row row, const auto& values, auto& rows) {
    std::erase_if(rows, [&](Row at) { return CompareValues(values, at, call.in[1], row) == 0; });
  });
}

void ReverseElements(KernelCall& call) {
  ChangeElements(call, [](Row, const auto&, auto& rows) { std::ranges::reverse(rows); });
}

void SortWithNullsLast(KernelCall& call) {
  ChangeElements(call, [](Row, const auto& values, auto& rows) {
    SortRows(values, rows);
    std::ranges::stable_partition(rows, [&](Row element) { return !values.IsNull(element); });
  });
}

void SortInDirection(KernelCall& call) {
  ChangeElements(call, [&](Row row, const auto& values, auto& rows) {
    SortRows(values, rows);
    if (call.in.size() == 2 && !call.in[1].Get<bool>(row)) std::ranges::reverse(rows);
  });
}

// The elements of one array, sorted to be searched.
class ElementSet {
 public:
  explicit ElementSet(const VectorReader& list) : list_(list), values_(list.children()[0]) {}

  void MoveTo(Row row) {
    const RowRange elements = list_.Elements(row);
    rows_.assign(elements.begin(), elements.end());
    SortRows(values_, rows_);
  }

  bool Contains(const VectorReader& other, Row at) const {
    const auto found = std::ranges::partition_point(
        rows_, [&](Row own) { return CompareValues(values_, own, other, at) < 0; });
    return found != rows_.end() && CompareValues(values_, *found, other, at) == 0;
  }

 private:
  const VectorReader& list_;
  const VectorReader& values_;
  std::vector<Row> rows_;
};

template <bool kKeepsShared>
void CompareAsSets(KernelCall& call) {
  ElementSet other(call.in[1]);
  ChangeElements(call, [&](Row row, const auto& values, auto& rows) {
    other.MoveTo(row);
    std::erase_if(rows, [&](Row at) { return other.Contains(values, at) != kKeepsShared; });
    DropRepeats(values, rows);
  });
}

// Unknown when only a NULL could be shared.
void Overlap(KernelCall& call) {
  ElementSet other(call.in[1]);
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 2, [&](Row row) {
    other.MoveTo(row);
    const RowRange elements = call.in[0].Elements(row);
    const bool shares = std::ranges::any_of(
        elements, [&](Row at) { return !values.IsNull(at) && other.Contains(values, at); });
    const bool may_share = !elements.empty() && !call.in[1].Elements(row).empty() &&
                           (HasNullElement(call.in[0], row) || HasNullElement(call.in[1], row));
    WriteValue(call.out, row, shares || !may_share ? std::optional(shares) : std::nullopt);
  });
}

// Counts from 1, or back from -1. Nothing outside the array.
std::optional<std::size_t> OffsetOf(std::int64_t place, std::size_t size) {
  if (place == 0) throw Error({.cause = "slice() and element_at() count from 1, not from 0"});
  const std::int64_t offset = place > 0 ? place - 1 : static_cast<std::int64_t>(size) + place;
  if (offset < 0 || std::cmp_greater_equal(offset, size)) return std::nullopt;
  return offset;
}

void ElementAt(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    const auto offset = OffsetOf(call.in[1].Integer(row), elements.size());
    if (!offset) return call.out.SetNull(row);
    call.out.Copy(row, call.in[0].children()[0], elements.front() + *offset);
  });
}

// Hive's counts from 0, and is empty unless the whole range is there.
template <bool kIsHives>
void Slice(KernelCall& call) {
  SetRows(call, 3, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    const std::int64_t start = call.in[1].Integer(row);
    const std::int64_t length = call.in[2].Integer(row);
    if (length < 0) throw Error({.cause = "a slice's length cannot be negative"});
    if (kIsHives && start < 0) throw Error({.cause = "array_slice() counts from 0"});
    const std::size_t size = elements.size();
    const bool is_whole = std::cmp_less_equal(start + length, size);
    const std::size_t offset =
        kIsHives ? (is_whole ? start : size) : OffsetOf(start, size).value_or(size);
    const Row first = *elements.begin() + offset;
    SetArray(call.out, row, call.in[0].children()[0],
             RowRange(first, first + std::min<std::size_t>(length, size - offset)));
  });
}

template <int kSign>
void ExtremeElement(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 1, [&](Row row) {
    std::optional<Row> best;
    for (const Row at : call.in[0].Elements(row)) {
      if (values.IsNull(at)) continue;
      const auto order = CompareValues(values, at, values, best.value_or(at));
      if (!best || (kSign > 0 ? order > 0 : order < 0)) best = at;
    }
    best ? call.out.Copy(row, values, *best) : call.out.SetNull(row);
  });
}

void PositionOfElement(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    const auto found = std::ranges::find_if(elements, [&](Row at) {
      return CompareValues(call.in[0].children()[0], at, call.in[1], row) == 0;
    });
    call.out.SetInteger(row, found == elements.end() ? 0 : *found - elements.front() + 1);
  });
}

// True if one is, and otherwise unknown if one is NULL.
void AnyElementIsTrue(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 1, [&](Row row) {
    const bool any = std::ranges::any_of(call.in[0].Elements(row), [&](Row at) {
      return !values.IsNull(at) && values.Get<bool>(at);
    });
    WriteValue(call.out, row,
               any || !HasNullElement(call.in[0], row) ? std::optional(any) : std::nullopt);
  });
}

void JoinElements(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 2, [&](Row row) {
    if (RepeatsLastRow(call.in, row)) return call.out.RepeatLastRow(row);
    const std::string_view separator = call.in[1].Text(row);
    const bool shows_nulls = call.in.size() == 3 && !call.in[2].IsNull(row);
    ByteBuffer& joined = call.Scratch();
    for (const Row at : call.in[0].Elements(row)) {
      if (values.IsNull(at) && !shows_nulls) continue;
      joined.Append(separator);
      joined.Append(values.IsNull(at) ? call.in[2].Text(row) : values.Text(at));
      CheckTextSize(joined.size());
    }
    call.out.SetText(row, joined.view().substr(std::min(separator.size(), joined.size())));
  });
}

// About what a copy of the value takes.
std::size_t BytesOfValue(const VectorReader& in, Row row) {
  std::size_t bytes = in.width_bytes() > 0 ? in.width_bytes() : sizeof(duckdb_string_t);
  if (in.IsNull(row) || in.width_bytes() > 0) return bytes;
  if (!in.type().IsNested()) return bytes + in.Text(row).size();
  for (const Row member :
       in.kind() == TypeKind::kStruct ? RowRange(row, row + 1) : in.Elements(row)) {
    for (const VectorReader& child : in.children()) bytes += BytesOfValue(child, member);
  }
  return bytes;
}

// Refuses arrays that are built from a count before it builds any. DuckDB holds those of all the
// call's rows at once, outside its limit on memory.
void CheckArraySizes(KernelCall& call, const auto& bytes_of_row) {
  constexpr std::int64_t kBatchMaxBytes = std::int64_t{2} << 30;
  Int128 total = 0;
  for (const Row row : call.Rows()) {
    const Int128 bytes = bytes_of_row(row);
    CheckTextSize(bytes);
    total += bytes;
  }
  if (total <= kBatchMaxBytes) return;
  throw Error({.cause = fmt::format("the arrays of {} rows would take over {}", call.row_count,
                                    HumanBytes(kBatchMaxBytes)),
               .fix = "join the rows with one exploded sequence instead"});
}

void RepeatElement(KernelCall& call) {
  const auto count_of = [&](Row row) {
    return call.in[1].IsNull(row) ? 0 : std::max<std::int64_t>(call.in[1].Integer(row), 0);
  };
  CheckArraySizes(call,
                  [&](Row row) { return Int128{count_of(row)} * BytesOfValue(call.in[0], row); });
  SetRows(call, 0, [&](Row row) {
    if (call.in[1].IsNull(row)) return call.out.SetNull(row);
    const Row first = call.out.SetElements(row, count_of(row));
    for (const Row at : RowRange(first, first + count_of(row)))
      call.out.children()[0].Copy(at, call.in[0], row);
  });
}

void Flatten(KernelCall& call) {
  const VectorReader& arrays = call.in[0].children()[0];
  std::vector<Row> rows;
  SetRows(call, 1, [&](Row row) {
    if (HasNullElement(call.in[0], row)) return call.out.SetNull(row);
    CheckTextSize(BytesOfValue(call.in[0], row));
    rows.clear();
    for (const Row array : call.in[0].Elements(row)) {
      std::ranges::copy(arrays.Elements(array), std::back_inserter(rows));
    }
    SetArray(call.out, row, arrays.children()[0], rows);
  });
}

// The shorter arrays go on with NULLs.
void ZipArrays(KernelCall& call) {
  std::vector<VectorWriter>& fields = call.out.children()[0].children();
  SetRows(call, call.in.size(), [&](Row row) {
    std::size_t size = 0;
    for (const VectorReader& array : call.in)
      size = std::max<std::size_t>(size, array.Elements(row).size());
    const Row first = call.out.SetElements(row, size);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      Row next = first;
      for (const Row at : call.in[i].Elements(row))
        fields[i].Copy(next++, call.in[i].children()[0], at);
      while (next < first + size) fields[i].SetNull(next++);
    }
  });
}

// One row's sequence of integers, dates or timestamps, with an optional step.
class Series {
 public:
  Series(KernelCall& call, Row row)
      : counts_months_(call.in.back().kind() == TypeKind::kIntervalYearMonth),
        start_(call.in[0].Wide(row)),
        span_(call.in[1].Wide(row) - start_) {
    const HiveType& element = call.out.type().children[0];
    if (element.kind == TypeKind::kDate) unit_ = kDayNanos;
    const Int128 default_step = (element.IsInteger() ? 1 : kDayNanos) * (span_ < 0 ? -1 : 1);
    step_ = call.in.size() == 3 ? call.in[2].Wide(row) : default_step;
    if ((span_ > 0 && step_ <= 0) || (span_ < 0 && step_ >= 0)) {
      throw Error(
          {.place = "sequence", .cause = "the step does not lead from the start to the end"});
    }
    if (!counts_months_ && unit_ > 1 && step_ % unit_ != 0) {
      throw Error({.place = "sequence",
                   .cause = "dates need a step of whole days",
                   .fix = "cast them to timestamps"});
    }
  }

  Int128 Count() const {
    if (span_ == 0) return 1;
    if (!counts_months_) return Quotient(span_, step_) + 1;
    // No month is longer than 31 days, so this never counts too many.
    Int128 count = span_ / (step_ * 31 * kDayNanos) + 1;
    while ((Point(count) - start_ - span_) * (span_ < 0 ? -1 : 1) <= 0) ++count;
    return count;
  }

  Int128 Element(Int128 index) const { return unit_ == 1 ? Point(index) : Point(index) / unit_; }

 private:
  static constexpr Int128 kDayNanos = Int128{kSecondsPerDay} * kNanosPerSecond;

  // Each is counted from the start, so months from the 31st keep to the ends of months.
  Int128 Point(Int128 index) const {
    if (!counts_months_) return start_ + index * step_;
    return AddMonthsToTime(Timestamp::FromNanos(start_), static_cast<std::int64_t>(index * step_))
        .ToNanos();
  }

  bool counts_months_;
  Int128 start_;
  Int128 span_;
  Int128 step_ = 1;
  Int128 unit_ = 1;
};

void Sequence(KernelCall& call) {
  VectorWriter& elements = call.out.children()[0];
  CheckArraySizes(call, [&](Row row) {
    const bool has_null =
        std::ranges::any_of(call.in, [&](const VectorReader& in) { return in.IsNull(row); });
    return has_null ? 0 : Series(call, row).Count() * elements.width_bytes();
  });
  SetRows(call, call.in.size(), [&](Row row) {
    const Series series(call, row);
    const auto count = static_cast<std::size_t>(series.Count());
    const Row first = call.out.SetElements(row, count);
    for (Row i = 0; i < count; ++i) elements.SetInteger(first + i, series.Element(i));
  });
}

constexpr auto kArrayKernels = std::to_array<Kernel>({
    {"any_true", AnyElementIsTrue},
    {"array_compact", CompactElements},
    {"array_distinct", DistinctElements},
    {"array_except", CompareAsSets<false>},
    {"array_intersect", CompareAsSets<true>},
    {"array_join", JoinElements},
    {"array_max", ExtremeElement<1>},
    {"array_min", ExtremeElement<-1>},
    {"array_position", PositionOfElement},
    {"array_remove", RemoveElements},
    {"array_repeat", RepeatElement},
    {"array_reverse", ReverseElements},
    {"array_slice", Slice<true>},
    {"array_sort", SortWithNullsLast},
    {"arrays_overlap", Overlap},
    {"arrays_zip", ZipArrays},
    {"element_at", ElementAt},
    {"flatten", Flatten},
    {"sequence", Sequence},
    {"slice", Slice<false>},
    {"sort_array", SortInDirection},
});

}  // namespace

std::span<const Kernel> ArrayKernels() { return kArrayKernels; }

}  // namespace forage::engine
