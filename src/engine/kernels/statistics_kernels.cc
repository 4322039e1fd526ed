#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

// Each finishes an aggregate from the list of its values.
namespace forage::engine {
namespace {

struct HistogramBin {
  double centre;
  double count;
};

std::vector<double> NumbersOf(const VectorReader& list, Row row) {
  std::vector<double> numbers;
  if (list.IsNull(row)) return numbers;
  const VectorReader& values = list.children()[0];
  numbers.reserve(list.Elements(row).size());
  for (const Row element : list.Elements(row)) {
    if (!values.IsNull(element) && !std::isnan(values.Real(element))) {
      numbers.push_back(values.Real(element));
    }
  }
  return numbers;
}

// Ben-Haim and Tom-Tov's streaming histogram: the two nearest bins merge when there are too many.
std::vector<HistogramBin> MergedBins(const std::vector<double>& numbers, std::size_t bins_max,
                                     const QueryStopper& stopper) {
  constexpr int kHiveSeed = 31183;
  JavaRandom tie_breaker(kHiveSeed);
  std::vector<HistogramBin> bins;
  for (const double number : numbers) {
    stopper.ThrowIfStopped();
    auto bin = std::ranges::lower_bound(bins, number, {}, &HistogramBin::centre);
    if (bin == bins.end() || bin->centre != number) bin = bins.insert(bin, {number, 0});
    ++bin->count;
    if (bins.size() <= bins_max) continue;
    const auto gap = [&](std::size_t i) { return bins[i + 1].centre - bins[i].centre; };
    std::size_t nearest = 0;
    for (std::size_t i = 1, ties = 1; i + 1 < bins.size(); ++i) {
      if (gap(i) < gap(nearest)) {
        nearest = i;
        ties = 1;
      } else if (gap(i) == gap(nearest) &&
                 tie_breaker.NextDouble() <= 1.0 / static_cast<double>(++ties)) {
        nearest = i;
      }
    }
    const HistogramBin& a = bins[nearest];
    const HistogramBin& b = bins[nearest + 1];
    const double count = a.count + b.count;
    bins[nearest] = {a.centre * (a.count / count) + b.centre / count * b.count, count};
    bins.erase(bins.begin() + static_cast<std::ptrdiff_t>(nearest) + 1);
  }
  return bins;
}

std::size_t BinCountArgument(const VectorReader& given, Row row) {
  if (given.IsNull(row) || given.Integer(row) < 2) {
    throw Error({.cause = "a histogram needs at least 2 bins"});
  }
  return given.Integer(row);
}

// For the fraction, or each of the array of fractions, in the second argument.
void SetQuantiles(KernelCall& call, Row row, const auto& quantile) {
  const auto checked = [&](const VectorReader& fractions, Row at) {
    if (fractions.IsNull(at) || !(fractions.Real(at) >= 0 && fractions.Real(at) <= 1)) {
      throw Error({.cause = "a percentile must be from 0 to 1"});
    }
    return quantile(fractions.Real(at));
  };
  const VectorReader& given = call.in[1];
  if (given.kind() != TypeKind::kArray) return call.out.Set(row, checked(given, row));
  Row next = call.out.SetElements(row, given.Elements(row).size());
  for (const Row element : given.Elements(row)) {
    call.out.children()[0].Set(next++, checked(given.children()[0], element));
  }
}

void Percentile(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    std::vector<double> numbers = NumbersOf(call.in[0], row);
    if (numbers.empty()) return call.out.SetNull(row);
    SetQuantiles(call, row, [&](double fraction) {
      const double position = static_cast<double>(numbers.size() - 1) * fraction;
      const auto lower = numbers.begin() + static_cast<std::ptrdiff_t>(position);
      std::ranges::nth_element(numbers, lower);
      if (position == std::floor(position)) return *lower;
      const double higher = *std::min_element(lower + 1, numbers.end());
      if (higher == *lower) return higher;
      return (std::ceil(position) - position) * *lower + (position - std::floor(position)) * higher;
    });
  });
}

void ApproximatePercentile(KernelCall& call) {
  // Merging costs a pass over the bins for each value. Past this, sorting is faster and nearer.
  constexpr std::size_t kMergedBinsMax = 1000;
  SetRows(call, 2, [&](Row row) {
    std::vector<double> numbers = NumbersOf(call.in[0], row);
    if (numbers.empty()) return call.out.SetNull(row);
    const std::size_t wanted = BinCountArgument(call.in[2], row);
    if (wanted > kMergedBinsMax) std::ranges::sort(numbers);
    const auto bins =
        MergedBins(numbers, wanted > kMergedBinsMax ? numbers.size() : wanted, call.stopper);
    const auto total = static_cast<double>(numbers.size());
    SetQuantiles(call, row, [&](double fraction) {
      double below = 0;
      std::size_t i = 0;
      while (i + 1 < bins.size() && (below + bins[i].count) / total < fraction)
        below += bins[i++].count;
      if (i == 0) return bins[0].centre;
      const double width = bins[i].centre - bins[i - 1].centre;
      return bins[i - 1].centre + (fraction * total - below) * width / bins[i].count;
    });
  });
}

void Histogram(KernelCall& call) {
  std::vector<VectorWriter>& fields = call.out.children()[0].children();
  for (const Row row : call.Rows()) {
    const auto bins =
        MergedBins(NumbersOf(call.in[0], row), BinCountArgument(call.in[1], row), call.stopper);
    Row next = call.out.SetElements(row, bins.size());
    if (bins.empty()) call.out.SetNull(row);
    for (const HistogramBin& bin : bins) {
      fields[0].Set(next, bin.centre);
      fields[1].Set(next++, bin.count);
    }
  }
}

void NullForNaN(KernelCall& call) {
  MapRows(call, [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); });
}

constexpr auto kStatisticsKernels = std::to_array<Kernel>({
    {"histogram_numeric", Histogram},
    {"null_for_nan", NullForNaN},
    {"percentile", Percentile},
    {"percentile_approx", ApproximatePercentile},
});

}  // namespace

std::span<const Kernel> StatisticsKernels() { return kStatisticsKernels; }

}  // namespace forage::engine
