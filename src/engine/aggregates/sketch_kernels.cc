#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/aggregates/aggregates.h"
#include "engine/aggregates/frames.h"
#include "engine/kernels/numbers.h"

namespace forage::engine {
namespace {

// Flajolet and Martin's count of distinct values, with Hive's hash functions. It gives the
// estimate, and the bits that are set in each vector.
class DistinctSketch {
 public:
  using Options = std::size_t;  // How many vectors it has.
  static constexpr bool kRemovesAny = true;

  static Options OptionsOf(const KernelCall& call, Row row) { return call.in[1].Integer(row); }

  explicit DistinctSketch(Options count) : vectors_(count) {
    JavaRandom factors(99397);
    JavaRandom offsets(9876413);
    for (BitVector& vector : vectors_) {
      vector.factor = OddNumber(factors);
      vector.offset = OddNumber(offsets);
    }
  }

  void Add(const VectorReader& keys, Row row) { Count(keys.Integer(row), 1); }
  void Remove(const VectorReader& keys, Row row) { Count(keys.Integer(row), -1); }

  void Write(VectorWriter& out, Row row) {
    double first_gaps = 0;
    text_.clear();
    for (BitVector& vector : vectors_) {
      first_gaps += std::countr_one(vector.bits);
      if (vector.text.empty()) vector.text = Spelled(vector.bits);
      text_ += vector.text;
    }
    const double bias = std::log(0.77351) / std::numbers::ln2;
    const auto count = static_cast<double>(vectors_.size());
    out.children()[0].SetInteger(
        row, count == 0 ? 0 : SaturatedBigInt(std::pow(2, first_gaps / count - bias)));
    out.children()[1].SetText(row, text_);
  }

 private:
  static constexpr int kLastBit = 31;

  struct BitVector {
    std::uint64_t factor = 0;
    std::uint64_t offset = 0;
    std::array<std::uint32_t, kLastBit + 1> key_counts = {};
    std::uint32_t bits = 0;  // Those whose count is not 0.
    std::string text;        // Empty once the bits have changed.
  };

  static std::uint64_t OddNumber(JavaRandom& random) {
    std::int32_t number = 0;
    while (number % 2 == 0) number = random.NextInt();
    return static_cast<std::uint64_t>(number < 0 ? number + (1 << 30) : number);
  }

  static std::string Spelled(std::uint32_t bits) {
    std::vector<int> places;
    for (; bits != 0; bits &= bits - 1) places.push_back(std::countr_zero(bits));
    return fmt::format("{{{}}}", fmt::join(places, ", "));
  }

  void Count(std::int64_t key, int change) {
    constexpr std::int64_t kModulus = INT32_MAX;
    for (BitVector& vector : vectors_) {
      const auto hash = static_cast<std::int64_t>(vector.factor * key + vector.offset) % kModulus;
      const auto positive = static_cast<std::uint32_t>(hash < 0 ? hash + kModulus : hash);
      const int bit = std::min(std::countr_zero(positive), kLastBit);
      const std::uint32_t before = vector.key_counts[bit];
      vector.key_counts[bit] += change;
      if (vector.key_counts[bit] != 0 && before != 0) continue;
      vector.bits ^= 1U << bit;
      vector.text.clear();
    }
  }

  std::vector<BitVector> vectors_;
  std::string text_;
};

constexpr auto kSketchKernels = std::to_array<Kernel>({
    {"distinct_sketch", AccumulateLists<DistinctSketch, 0>},
    {"distinct_sketch_over", AccumulateFrames<DistinctSketch, 1>, true},
});

}  // namespace

std::span<const Kernel> SketchKernels() { return kSketchKernels; }

}  // namespace forage::engine
