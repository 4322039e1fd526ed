#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/aggregates/partitions.h"
#include "engine/aggregates/rank_set.h"
#include "engine/kernels/kernel.h"

// An aggregate that DuckDB lacks has two kernels. The first argument of NAME is the list of a
// group's values, and that of NAME_over is a row's frame. Frames come in the window's order, so
// the second keeps what it knows of one frame and slides it to the next.
namespace forage::engine {

struct ValueFrame {
  std::int64_t handle = 0;
  const WindowPartition* partition = nullptr;
  Row begin = 0;  // These count rows of values(), which has no NULL.
  Row end = 0;
  bool is_distinct = false;

  const VectorReader& values() const { return partition->values(); }
  bool operator==(const ValueFrame&) const = default;

  // Whether this is `last` with rows dropped from its start and added at its end.
  bool Follows(const ValueFrame& last) const {
    return handle == last.handle && last.begin <= begin && begin <= last.end && last.end <= end;
  }
  // False for a value that DISTINCT has met before in the frame.
  bool Counts(Row row) const {
    return !is_distinct || !(partition->Order().PreviousEqual(row) >= begin);
  }
  // The row that DISTINCT counts once the first has left.
  std::optional<Row> SuccessorOfFirst() const {
    const auto next = is_distinct ? partition->Order().NextEqual(begin) : std::nullopt;
    return next < end ? next : std::nullopt;
  }
};

// Reads a struct of a partition's handle, the frame's size and end, and whether it is DISTINCT.
ValueFrame ReadFrame(PartitionReader& partitions, const VectorReader& frames, Row row);

// Calls `set(row, frame, state)`, unless the row's result is that of the row before, or is NULL
// because one of its first `strict_count` arguments is. The state lasts from call to call.
template <typename State>
void SetFrames(KernelCall& call, std::size_t strict_count, const auto& set) {
  auto& [partitions, state] = call.Kept<std::pair<PartitionReader, State>>();
  const auto parameters = std::span(call.in).subspan(1);
  ValueFrame last;
  for (const Row row : call.Rows()) {
    call.stopper.ThrowIfStopped();
    const ValueFrame frame = ReadFrame(partitions, call.in[0], row);
    if (std::ranges::any_of(parameters.first(strict_count - 1),
                            [&](const VectorReader& given) { return given.IsNull(row); })) {
      call.out.SetNull(row);
    } else if (frame == last && RepeatsLastRow(parameters, row)) {
      call.out.RepeatLastRow(row);
    } else {
      set(row, frame, state);
    }
    last = frame;
  }
  partitions.Flush();
}

// The rows of a frame that count, in the window's order or in that of their values.
class FrameMembers {
 public:
  enum class By { kPosition, kValue };

  // Gives false if the members stay the same. `by` must be the same at each call.
  bool MoveTo(const ValueFrame& frame, By by);

  std::size_t size() const { return members_.size(); }
  Row At(std::size_t index) const { return RowOf(members_.At(index)); }
  void ForEach(const auto& visit) const {
    members_.ForEach([&](std::size_t member) { visit(RowOf(member)); });
  }
  // By value: how many members pass a test that only the smaller values pass.
  std::size_t CountWhile(const auto& passes) const {
    const auto& rows = order_->rows();
    return members_.CountBelow(std::ranges::partition_point(rows, passes) - rows.begin());
  }

 private:
  Row RowOf(std::size_t member) const { return order_ ? order_->rows()[member] : member; }
  void Toggle(Row row) { members_.Toggle(order_ ? order_->RankOf(row) : row); }

  ValueFrame frame_;
  const ValueOrder* order_ = nullptr;  // Null by position.
  RankSet members_;
};

// An accumulator is made from its Options, and takes each value in Add(values, row). One that has
// Remove(values, row) can also drop its oldest value, or any value if `kRemovesAny`.
template <typename Accumulator>
class SlidingAccumulator {
 public:
  Accumulator& MoveTo(const ValueFrame& frame, const Accumulator::Options& options,
                      const QueryStopper& stopper) {
    if (!frame.Follows(frame_) || options != options_ || !DropRowsBefore(frame.begin)) {
      accumulator_.emplace(options);
      options_ = options;
      frame_ = frame;
      frame_.end = frame.begin;
    }
    for (; frame_.end < frame.end; ++frame_.end) {
      stopper.ThrowIfStopped();
      if (frame.Counts(frame_.end)) accumulator_->Add(frame.values(), frame_.end);
    }
    return *accumulator_;
  }

 private:
  // False if the accumulator cannot.
  bool DropRowsBefore(Row begin) {
    if constexpr (requires { &Accumulator::Remove; }) {
      for (; frame_.begin < begin && (Accumulator::kRemovesAny || !frame_.is_distinct);
           ++frame_.begin) {
        if (!frame_.SuccessorOfFirst()) accumulator_->Remove(frame_.values(), frame_.begin);
      }
    }
    return frame_.begin == begin;
  }

  ValueFrame frame_;
  Accumulator::Options options_ = {};
  std::optional<Accumulator> accumulator_;
};

// Gives an accumulator the values of a row's list.
template <typename Accumulator>
Accumulator Accumulated(const KernelCall& call, Row row,
                        const typename Accumulator::Options& options) {
  Accumulator accumulator(options);
  const VectorReader& values = call.in[0].children()[0];
  for (const Row element : call.in[0].IsNull(row) ? RowRange() : call.in[0].Elements(row)) {
    call.stopper.ThrowIfStopped();
    if (!values.IsNull(element)) accumulator.Add(values, element);
  }
  return accumulator;
}

// The two kernels of an accumulator that has OptionsOf(call, row) and Write(out, row).
template <typename Accumulator, std::size_t kStrictCount>
void AccumulateLists(KernelCall& call) {
  SetRows(call, kStrictCount, [&](Row row) {
    Accumulated<Accumulator>(call, row, Accumulator::OptionsOf(call, row)).Write(call.out, row);
  });
}

template <typename Accumulator, std::size_t kStrictCount>
void AccumulateFrames(KernelCall& call) {
  SetFrames<SlidingAccumulator<Accumulator>>(
      call, kStrictCount, [&](Row row, const ValueFrame& frame, auto& sliding) {
        sliding.MoveTo(frame, Accumulator::OptionsOf(call, row), call.stopper).Write(call.out, row);
      });
}

}  // namespace forage::engine
