#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "engine/kernels/elements.h"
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

// The first value that covers the fraction. A third argument makes it count from the top.
void DiscretePercentile(KernelCall& call) {
  const VectorReader& values = call.in[0].children()[0];
  SetRows(call, 2, [&](Row row) {
    std::vector<Row> rows = ElementRows(call.in[0], row);
    std::erase_if(rows, [&](Row element) { return values.IsNull(element); });
    if (rows.empty()) return call.out.SetNull(row);
    ForEachFraction(call, row, [&](double fraction, VectorWriter& out, Row at) {
      const auto rank = std::max<std::ptrdiff_t>(
          SaturatedBigInt(std::ceil(fraction * static_cast<double>(rows.size()))), 1);
      const auto chosen = call.in[2].Get<bool>(row) ? rows.end() - rank : rows.begin() + rank - 1;
      std::ranges::nth_element(
          rows, chosen, [&](Row a, Row b) { return CompareValues(values, a, values, b) < 0; });
      out.Copy(at, values, *chosen);
    });
  });
}

// Of the whole population. Kurtosis is counted from that of a normal distribution.
template <int kPower>
void StandardizedMoment(KernelCall& call) {
  SetRows(call, 1, [&](Row row) {
    std::vector<double> numbers = NumbersOf(call.in[0], row);
    // Measured from the first, equal numbers have no spread even when their mean would round.
    const double origin = numbers.empty() ? 0 : numbers[0];
    for (double& number : numbers) number -= origin;
    const auto count = static_cast<double>(numbers.size());
    const double mean = std::accumulate(numbers.begin(), numbers.end(), 0.0) / count;
    double variance = 0;
    double moment = 0;
    for (const double number : numbers) {
      variance += std::pow(number - mean, 2) / count;
      moment += std::pow(number - mean, kPower) / count;
    }
    if (variance == 0) return call.out.SetNull(row);
    call.out.Set(row, moment / std::pow(variance, kPower / 2.0) - (kPower == 4 ? 3 : 0));
  });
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

// Flajolet and Martin's count of distinct values, with Hive's hash functions. It gives the
// estimate, and the bits that are set in each vector.
void DistinctSketch(KernelCall& call) {
  constexpr std::int64_t kModulus = INT32_MAX;
  constexpr int kVectorBits = 31;
  const auto odd_number = [](JavaRandom& random) {
    std::int32_t number = 0;
    while (number % 2 == 0) number = random.NextInt();
    return static_cast<std::uint64_t>(number < 0 ? number + (1 << 30) : number);
  };
  const VectorReader& keys = call.in[0].children()[0];
  for (const Row row : call.Rows()) {
    const std::int64_t count = call.in[0].IsNull(row) ? 0 : call.in[1].Integer(row);
    JavaRandom factors(99397);
    JavaRandom offsets(9876413);
    std::string text;
    double first_gaps = 0;
    for (std::int64_t vector = 0; vector < count; ++vector) {
      call.stopper.ThrowIfStopped();
      const std::uint64_t factor = odd_number(factors);
      const std::uint64_t offset = odd_number(offsets);
      std::uint32_t bits = 0;
      for (const Row key : call.in[0].Elements(row)) {
        if (keys.IsNull(key)) continue;
        const auto hash = static_cast<std::int64_t>(factor * keys.Integer(key) + offset) % kModulus;
        const auto positive = static_cast<std::uint32_t>(hash < 0 ? hash + kModulus : hash);
        bits |= 1U << std::min(std::countr_zero(positive), kVectorBits);
      }
      first_gaps += std::countr_one(bits);
      std::vector<int> places;
      for (; bits != 0; bits &= bits - 1) places.push_back(std::countr_zero(bits));
      text += fmt::format("{{{}}}", fmt::join(places, ", "));
    }
    const double bias = std::log(0.77351) / std::numbers::ln2;
    const double estimate =
        count == 0 ? 0 : std::pow(2, first_gaps / static_cast<double>(count) - bias);
    call.out.children()[0].SetInteger(row, SaturatedBigInt(estimate));
    call.out.children()[1].SetText(row, text);
  }
}

void NullForNaN(KernelCall& call) {
  MapRows(call, [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); });
}

constexpr auto kStatisticsKernels = std::to_array<Kernel>({
    {"distinct_sketch", DistinctSketch},
    {"histogram_numeric", Histogram},
    {"kurtosis", StandardizedMoment<4>},
    {"null_for_nan", NullForNaN},
    {"percentile", Percentile},
    {"percentile_approx", ApproximatePercentile},
    {"percentile_disc", DiscretePercentile},
    {"skewness", StandardizedMoment<3>},
});

}  // namespace

std::span<const Kernel> StatisticsKernels() { return kStatisticsKernels; }

}  // namespace forage::engine
