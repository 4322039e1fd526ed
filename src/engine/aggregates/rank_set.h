#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace forage::engine {

// A set of the numbers below a bound, which finds its n-th smallest in logarithmic time. It is a
// bitmap, and a Fenwick tree of how many bits each word has.
class RankSet {
 public:
  // Empties it.
  void Reset(std::size_t bound) {
    words_.assign(bound / 64 + 1, 0);
    counts_.assign(words_.size() + 1, 0);
    size_ = 0;
  }

  std::size_t size() const { return size_; }

  // Adds the number if it is absent, and otherwise removes it.
  void Toggle(std::size_t number) {
    const std::uint64_t bit = std::uint64_t{1} << number % 64;
    const int change = ((words_[number / 64] ^= bit) & bit) != 0 ? 1 : -1;
    size_ += change;
    for (std::size_t i = number / 64 + 1; i < counts_.size(); i += i & -i) counts_[i] += change;
  }

  std::size_t CountBelow(std::size_t number) const {
    std::size_t count =
        std::popcount(words_[number / 64] & ((std::uint64_t{1} << number % 64) - 1));
    for (std::size_t i = number / 64; i > 0; i &= i - 1) count += counts_[i];
    return count;
  }

  // Counts from 0.
  std::size_t At(std::size_t index) const {
    std::size_t word = 0;
    for (std::size_t step = std::bit_floor(words_.size()); step > 0; step /= 2) {
      if (word + step >= counts_.size() || counts_[word + step] > index) continue;
      word += step;
      index -= counts_[word];
    }
    std::uint64_t bits = words_[word];
    for (; index > 0; --index) bits &= bits - 1;
    return word * 64 + std::countr_zero(bits);
  }

  // In rising order.
  void ForEach(const auto& visit) const {
    for (std::size_t index = 0; index < size_;) {
      const std::size_t word = At(index) / 64;
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1, ++index)
        visit(word * 64 + std::countr_zero(bits));
    }
  }

 private:
  std::vector<std::uint64_t> words_;
  std::vector<std::uint32_t> counts_;
  std::size_t size_ = 0;
};

}  // namespace forage::engine
