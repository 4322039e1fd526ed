#include "engine/aggregates/histogram.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace forage::engine {

StreamingHistogram::Options StreamingHistogram::OptionsOf(const KernelCall& call, Row row) {
  const VectorReader& given = call.in.back();
  if (given.IsNull(row) || given.Integer(row) < 2) {
    throw Error({.cause = "a histogram needs at least 2 bins"});
  }
  return given.Integer(row);
}

void StreamingHistogram::Add(const VectorReader& values, Row row) {
  const double number = values.Real(row);
  if (std::isnan(number)) return;
  auto bin = std::ranges::lower_bound(bins_, number, {}, &Bin::centre);
  if (bin == bins_.end() || bin->centre != number) bin = bins_.insert(bin, {number, 0});
  ++bin->count;
  ++total_;
  if (bins_.size() <= bins_max_) return;
  std::size_t nearest = 0;
  double smallest = bins_[1].centre - bins_[0].centre;
  for (std::size_t i = 1, ties = 1; i + 1 < bins_.size(); ++i) {
    const double gap = bins_[i + 1].centre - bins_[i].centre;
    if (gap < smallest) {
      nearest = i;
      smallest = gap;
      ties = 1;
    } else if (gap == smallest && tie_breaker_.NextDouble() <= 1.0 / static_cast<double>(++ties)) {
      nearest = i;
    }
  }
  const Bin& a = bins_[nearest];
  const Bin& b = bins_[nearest + 1];
  const double count = a.count + b.count;
  bins_[nearest] = {a.centre * (a.count / count) + b.centre / count * b.count, count};
  bins_.erase(bins_.begin() + static_cast<std::ptrdiff_t>(nearest) + 1);
}

double StreamingHistogram::Quantile(double fraction) const {
  double below = 0;
  std::size_t i = 0;
  while (i + 1 < bins_.size() && (below + bins_[i].count) / total_ < fraction)
    below += bins_[i++].count;
  if (i == 0) return bins_[0].centre;
  return Interpolate(bins_[i - 1].centre, bins_[i].centre, fraction * total_ - below,
                     bins_[i].count);
}

void StreamingHistogram::Write(VectorWriter& out, Row row) const {
  if (bins_.empty()) return out.SetNull(row);
  Row next = out.SetElements(row, bins_.size());
  std::vector<VectorWriter>& fields = out.children()[0].children();
  for (const Bin& bin : bins_) {
    fields[0].Set(next, bin.centre);
    fields[1].Set(next++, bin.count);
  }
}

}  // namespace forage::engine
