#pragma once

#include <vector>

#include "engine/kernels/kernel.h"
#include "engine/kernels/numbers.h"

namespace forage::engine {

// Ben-Haim and Tom-Tov's streaming histogram: the two nearest bins merge when there are too many.
class StreamingHistogram {
 public:
  using Options = std::size_t;  // How many bins it may have.

  // From the call's last argument.
  static Options OptionsOf(const KernelCall& call, Row row);
  explicit StreamingHistogram(Options bins_max) : bins_max_(bins_max) {}

  // Passes over NaN.
  void Add(const VectorReader& values, Row row);
  bool empty() const { return bins_.empty(); }
  double Quantile(double fraction) const;
  void Write(VectorWriter& out, Row row) const;

  // The quantile in a bin of `count` values at `centre`, where `wanted` of them lie at or below it.
  static double Interpolate(double previous_centre, double centre, double wanted, double count) {
    return previous_centre + wanted * (centre - previous_centre) / count;
  }

 private:
  struct Bin {
    double centre;
    double count;
  };

  static constexpr int kHiveSeed = 31183;

  std::size_t bins_max_;
  JavaRandom tie_breaker_{kHiveSeed};
  std::vector<Bin> bins_;
  double total_ = 0;
};

}  // namespace forage::engine
