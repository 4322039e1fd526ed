#include <array>
#include <cmath>

#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/frames.h"

// skewness() and kurtosis(), of the whole population.
namespace forage::engine {
namespace {

// Sums of the powers of some numbers' distances from their mean.
struct CentralMoments {
  double count = 0;
  // The mean is measured from the first number, so a large common part costs no digits.
  double origin = 0;
  double mean = 0;
  double squares = 0;
  double cubes = 0;
  double fourths = 0;

  static CentralMoments Of(double number) {
    if (std::isnan(number)) return {};
    return {.count = 1, .origin = number, .squares = std::isinf(number) ? std::nan("") : 0};
  }

  // By Pébay's formulas.
  CentralMoments operator+(const CentralMoments& other) const {
    if (count == 0 || other.count == 0) return count == 0 ? other : *this;
    const double a = count;
    const double b = other.count;
    const double gap = (other.origin - origin) + (other.mean - mean);
    const double step = gap / (a + b);
    const double between = gap * step * a * b;
    return {.count = a + b,
            .origin = origin,
            .mean = mean + step * b,
            .squares = squares + other.squares + between,
            .cubes = cubes + other.cubes + between * step * (a - b) +
                     3 * step * (a * other.squares - b * squares),
            .fourths = fourths + other.fourths + between * step * step * (a * a - a * b + b * b) +
                       6 * step * step * (a * a * other.squares + b * b * squares) +
                       4 * step * (a * other.cubes - b * cubes)};
  }

  // Kurtosis is counted from that of a normal distribution.
  template <int kPower>
  std::optional<double> Standardized() const {
    if (squares == 0) return std::nullopt;
    const double variance = squares / count;
    if (kPower == 3) return cubes / count / (variance * std::sqrt(variance));
    return fourths / count / (variance * variance) - 3;
  }
};

template <int kPower>
class MomentAggregate : public AggregateFunction {
 public:
  std::size_t StateBytes() const override { return sizeof(CentralMoments); }

  void Update(const std::vector<VectorReader>& in, const duckdb_aggregate_state* states) override {
    for (Row row = 0; row < in[0].size(); ++row) {
      auto& moments = StateOf<CentralMoments>(states[row]);
      if (!in[0].IsNull(row)) moments = moments + CentralMoments::Of(in[0].Get<double>(row));
    }
  }

  void Combine(States sources, States targets) override {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      auto& moments = StateOf<CentralMoments>(targets[i]);
      moments = moments + StateOf<CentralMoments>(sources[i]);
    }
  }

  void Finalize(States states, VectorWriter& out, Row first) override {
    for (duckdb_aggregate_state state : states)
      WriteValue(out, first++, StateOf<CentralMoments>(state).Standardized<kPower>());
  }
};

// Subtracting a number would lose digits, so this is a queue made of two stacks.
template <int kPower>
class MomentQueue {
 public:
  using Options = bool;  // It has none.
  static constexpr bool kRemovesAny = false;

  static Options OptionsOf(const KernelCall& /*call*/, Row /*row*/) { return {}; }
  explicit MomentQueue(Options /*options*/) {}

  void Add(const VectorReader& values, Row row) {
    newer_ = newer_ + CentralMoments::Of(values.Get<double>(row));
    end_ = row + 1;
  }

  void Remove(const VectorReader& values, Row oldest) {
    if (older_.empty()) {
      CentralMoments sum;
      for (Row row = end_; row-- > oldest;)
        older_.push_back(sum = CentralMoments::Of(values.Get<double>(row)) + sum);
      newer_ = {};
    }
    older_.pop_back();
  }

  void Write(VectorWriter& out, Row row) const {
    const CentralMoments all = older_.empty() ? newer_ : older_.back() + newer_;
    WriteValue(out, row, all.Standardized<kPower>());
  }

 private:
  std::vector<CentralMoments> older_;  // Of each older number and those that follow it here.
  CentralMoments newer_;
  Row end_ = 0;
};

constexpr auto kMomentKernels = std::to_array<Kernel>({
    {"kurtosis_over", AccumulateFrames<MomentQueue<4>, 1>, true},
    {"null_for_nan",
     [](KernelCall& call) {
       MapRows(call, [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); });
     }},
    {"skewness_over", AccumulateFrames<MomentQueue<3>, 1>, true},
});

}  // namespace

std::span<const Kernel> MomentKernels() { return kMomentKernels; }

std::unique_ptr<AggregateFunction> MakeMomentAggregate(std::string_view name) {
  if (name == "skewness") return std::make_unique<MomentAggregate<3>>();
  return name == "kurtosis" ? std::make_unique<MomentAggregate<4>>() : nullptr;
}

}  // namespace forage::engine
