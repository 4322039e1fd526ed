#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/frames.h"
#include "engine/aggregates/histogram.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/numbers.h"

namespace forage::engine {
namespace {

// A group's numbers as if they were sorted. Like FrameNumbers, it leaves out NaN.
class ListNumbers {
 public:
  void Read(const VectorReader& list, Row row) {
    const VectorReader& values = list.children()[0];
    numbers_.clear();
    numbers_.reserve(list.Elements(row).size());
    for (const Row element : list.Elements(row)) {
      const auto number = values.Get<double>(element);
      if (!values.IsNull(element) && !std::isnan(number)) numbers_.push_back(number);
    }
    placed_.clear();
  }

  std::size_t size() const { return numbers_.size(); }

  double At(std::size_t index) {
    const auto next = std::ranges::lower_bound(placed_, index);
    if (next != placed_.end() && *next == index) return numbers_[index];
    double* const first = numbers_.data() + (next == placed_.begin() ? 0 : next[-1] + 1);
    double* const end = numbers_.data() + (next == placed_.end() ? size() : *next);
    double* const wanted = numbers_.data() + index;
    if (wanted == first) {
      std::iter_swap(wanted, std::min_element(first, end));
    } else {
      std::nth_element(first, wanted, end);
    }
    placed_.insert(next, index);
    return *wanted;
  }

  // How many pass a test that only the smaller numbers pass.
  std::size_t CountWhile(const auto& passes) const {
    const auto next =
        std::ranges::partition_point(placed_, [&](std::size_t i) { return passes(numbers_[i]); });
    const std::size_t first = next == placed_.begin() ? 0 : next[-1] + 1;
    const std::size_t end = next == placed_.end() ? size() : *next;
    return first + std::count_if(numbers_.data() + first, numbers_.data() + end, passes);
  }

 private:
  std::vector<double> numbers_;
  std::vector<std::size_t> placed_;  // The indexes whose numbers are where a sort would put them.
};

class FrameNumbers {
 public:
  FrameNumbers(const ValueFrame& frame, FrameMembers& members)
      : values_(frame.values()), members_(members) {
    members.MoveTo(frame, FrameMembers::By::kValue);
    size_ = members.size();
    if (size_ > 0 && std::isnan(values_.Get<double>(frame.partition->Order().rows().back())))
      size_ = CountWhile([](double number) { return !std::isnan(number); });
  }

  std::size_t size() const { return size_; }
  double At(std::size_t index) const { return values_.Get<double>(members_.At(index)); }
  std::size_t CountWhile(const auto& passes) const {
    return members_.CountWhile([&](Row row) { return passes(values_.Get<double>(row)); });
  }

 private:
  const VectorReader& values_;
  const FrameMembers& members_;
  std::size_t size_;
};

// Calls `set` for the fraction, or each of the array of fractions, in the second argument.
void ForEachFraction(KernelCall& call, Row row, const auto& set) {
  const auto checked = [&](const VectorReader& fractions, Row at) {
    if (fractions.IsNull(at) || !(fractions.Real(at) >= 0 && fractions.Real(at) <= 1)) {
      throw Error({.cause = "a percentile must be from 0 to 1"});
    }
    return fractions.Real(at);
  };
  const VectorReader& given = call.in[1];
  if (given.kind() != TypeKind::kArray) return set(checked(given, row), call.out, row);
  Row next = call.out.SetElements(row, given.Elements(row).size());
  for (const Row element : given.Elements(row)) {
    set(checked(given.children()[0], element), call.out.children()[0], next++);
  }
}

void SetQuantiles(KernelCall& call, Row row, const auto& quantile) {
  ForEachFraction(call, row, [&](double fraction, VectorWriter& out, Row at) {
    out.Set(at, quantile(fraction));
  });
}

// How many of `count` values cover the fraction.
std::size_t CoveringCount(double fraction, std::size_t count) {
  return std::max<std::int64_t>(SaturatedBigInt(std::ceil(fraction * static_cast<double>(count))),
                                1);
}

// The first value that covers the fraction. A third argument makes it count from the top.
void SetDiscretePercentiles(KernelCall& call, Row row, const VectorReader& values,
                            std::size_t count, const auto& row_at) {
  if (count == 0) return call.out.SetNull(row);
  ForEachFraction(call, row, [&](double fraction, VectorWriter& out, Row at) {
    const std::size_t rank = CoveringCount(fraction, count);
    out.Copy(at, values, row_at(call.in[2].Get<bool>(row) ? count - rank : rank - 1));
  });
}

void DiscretePercentileOfLists(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 2, [&](Row row) {
    std::vector<Row> rows = ElementRows(call.in[0], row);
    std::erase_if(rows, [&](Row element) { return values.IsNull(element); });
    SetDiscretePercentiles(call, row, values, rows.size(), [&](std::size_t index) {
      const auto chosen = rows.begin() + static_cast<std::ptrdiff_t>(index);
      if (values.type().IsFloating()) {
        std::ranges::nth_element(rows, chosen, {}, [&](Row at) {
          return std::pair(std::isnan(values.Real(at)), values.Real(at));
        });
      } else {
        std::ranges::nth_element(rows, chosen, {}, [&](Row at) { return values.Wide(at); });
      }
      return *chosen;
    });
  });
}

void DiscretePercentileOfFrames(KernelCall& call) {
  SetFrames<FrameMembers>(call, 2, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    members.MoveTo(frame, FrameMembers::By::kValue);
    SetDiscretePercentiles(call, row, frame.values(), members.size(),
                           [&](std::size_t index) { return members.At(index); });
  });
}

void SetPercentiles(KernelCall& call, Row row, auto&& numbers) {
  if (numbers.size() == 0) return call.out.SetNull(row);
  SetQuantiles(call, row, [&](double fraction) {
    const double position = static_cast<double>(numbers.size() - 1) * fraction;
    const double lower = numbers.At(static_cast<std::size_t>(position));
    if (position == std::floor(position)) return lower;
    const double higher = numbers.At(static_cast<std::size_t>(position) + 1);
    if (higher == lower) return higher;
    return (std::ceil(position) - position) * lower + (position - std::floor(position)) * higher;
  });
}

void PercentileOfLists(KernelCall& call) {
  ListNumbers numbers;
  SetRows(call, 2, [&](Row row) {
    numbers.Read(call.in[0], row);
    SetPercentiles(call, row, numbers);
  });
}

void PercentileOfFrames(KernelCall& call) {
  SetFrames<FrameMembers>(call, 2, [&](Row row, const ValueFrame& frame, FrameMembers& members) {
    SetPercentiles(call, row, FrameNumbers(frame, members));
  });
}

// What a histogram with a bin for each distinct number gives.
double UnmergedQuantile(auto& numbers, double fraction) {
  const auto total = static_cast<double>(numbers.size());
  const auto covers = [&](std::size_t n) { return static_cast<double>(n) / total >= fraction; };
  std::size_t rank = CoveringCount(fraction, numbers.size());
  while (rank > 1 && covers(rank - 1)) --rank;  // The product may round another way.
  while (!covers(rank)) ++rank;
  const double centre = numbers.At(rank - 1);
  const std::size_t below = numbers.CountWhile([&](double number) { return number < centre; });
  if (below == 0) return centre;
  const std::size_t through = numbers.CountWhile([&](double number) { return number <= centre; });
  return StreamingHistogram::Interpolate(numbers.At(below - 1), centre,
                                         fraction * total - static_cast<double>(below),
                                         static_cast<double>(through - below));
}

void SetApproximatePercentiles(KernelCall& call, Row row, auto&& numbers,
                               const auto& histogram_of) {
  // Merging costs a pass over the bins for each value. Past this, sorting is faster and nearer.
  constexpr std::size_t kMergedBinsMax = 1000;
  if (numbers.size() == 0) return call.out.SetNull(row);
  const std::size_t bins = StreamingHistogram::OptionsOf(call, row);
  if (bins > kMergedBinsMax)
    return SetQuantiles(call, row, [&](double share) { return UnmergedQuantile(numbers, share); });
  const StreamingHistogram& histogram = histogram_of(bins);
  SetQuantiles(call, row, [&](double share) { return histogram.Quantile(share); });
}

void ApproximatePercentileOfLists(KernelCall& call) {
  ListNumbers numbers;
  SetRows(call, 2, [&](Row row) {
    numbers.Read(call.in[0], row);
    SetApproximatePercentiles(call, row, numbers, [&](std::size_t bins) {
      return Accumulated<StreamingHistogram>(call, row, bins);
    });
  });
}

void ApproximatePercentileOfFrames(KernelCall& call) {
  using State = std::pair<FrameMembers, SlidingAccumulator<StreamingHistogram>>;
  SetFrames<State>(call, 2, [&](Row row, const ValueFrame& frame, State& state) {
    SetApproximatePercentiles(call, row, FrameNumbers(frame, state.first),
                              [&](std::size_t bins) -> const StreamingHistogram& {
                                return state.second.MoveTo(frame, bins, call.stopper);
                              });
  });
}

constexpr auto kPercentileKernels = std::to_array<Kernel>({
    {"histogram_numeric", AccumulateLists<StreamingHistogram, 0>},
    {"histogram_numeric_over", AccumulateFrames<StreamingHistogram, 1>, true},
    {"percentile", PercentileOfLists},
    {"percentile_approx", ApproximatePercentileOfLists},
    {"percentile_approx_over", ApproximatePercentileOfFrames, true},
    {"percentile_disc", DiscretePercentileOfLists},
    {"percentile_disc_over", DiscretePercentileOfFrames, true},
    {"percentile_over", PercentileOfFrames, true},
});

}  // namespace

std::span<const Kernel> PercentileKernels() { return kPercentileKernels; }

}  // namespace forage::engine
