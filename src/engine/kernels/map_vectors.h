#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "engine/vectors.h"

// Applies a function of plain values to whole vectors. Numbers of any width are read and written a
// block at a time, so the loop that calls the function has no test of a type in it.
namespace forage::engine {

template <typename Value>
inline constexpr bool kIsText = std::is_convertible_v<Value, std::string_view>;

// The type in which a block holds such a value.
template <typename Value>
using BlockNumber =
    std::conditional_t<std::is_floating_point_v<Value>, double,
                       std::conditional_t<(sizeof(Value) > 8), Int128, std::int64_t>>;

template <typename Value>
class BlockReader {
 public:
  void Load(const VectorReader& in, Row first, std::size_t count) {
    in.ReadNumbers(first, count, numbers_.data());
  }

  [[gnu::always_inline]] Value operator[](std::size_t index) const {
    if constexpr (std::is_same_v<Value, Timestamp>) {
      return Timestamp::FromNanos(numbers_[index]);
    } else {
      return static_cast<Value>(numbers_[index]);
    }
  }

 private:
  std::array<BlockNumber<Value>, kBlockRows> numbers_ = {};
};

template <>
class BlockReader<std::string_view> {
 public:
  void Load(const VectorReader& in, Row first, std::size_t /*count*/) {
    in_ = &in;
    first_ = first;
  }

  [[gnu::always_inline]] std::string_view operator[](std::size_t index) const {
    return in_->Text(first_ + index);
  }

 private:
  const VectorReader* in_ = nullptr;
  Row first_ = 0;
};

template <typename Value>
class BlockWriter {
 public:
  explicit BlockWriter(VectorWriter& out) : out_(out) {}

  [[gnu::always_inline]] void Set(Row first, std::size_t index, const Value& value) {
    if constexpr (kIsText<Value>) {
      out_.SetText(first + index, value);
    } else if constexpr (std::is_same_v<Value, Timestamp>) {
      numbers_[index] = value.ToNanos();
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a TINYINT is a number.
      numbers_[index] = static_cast<BlockNumber<Value>>(value);
    }
  }

  void Finish(Row first, std::size_t count, std::uint64_t nulls) {
    if constexpr (kIsText<Value>) {
      for (std::size_t i = 0; i < count && nulls >> i != 0; ++i) {
        if ((nulls >> i & 1) != 0) out_.SetNull(first + i);
      }
    } else {
      out_.WriteNumbers(first, count, numbers_.data(), nulls);
    }
  }

 private:
  VectorWriter& out_;
  std::array<BlockNumber<Value>, kIsText<Value> ? 0 : kBlockRows> numbers_ = {};
};

template <typename Result>
struct WithoutOptional : std::type_identity<Result> {};
template <typename Value>
struct WithoutOptional<std::optional<Value>> : std::type_identity<Value> {};

// `before_row` is left out where all the values are numbers, since no row of those takes long.
template <typename Function, typename Result, typename... Values>
void MapVectorsAs(std::span<const VectorReader> in, VectorWriter& out, std::size_t row_count,
                  const auto& before_row, const Function& function,
                  Result (Function::* /*signature*/)(Values...) const) {
  using Value = WithoutOptional<Result>::type;
  constexpr bool kHasText = kIsText<Value> || (kIsText<Values> || ...);
  constexpr bool kIsOptional = !std::is_same_v<Value, Result>;
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    [[maybe_unused]] std::tuple<BlockReader<Values>...> blocks;
    BlockWriter<Value> results(out);
    for (Row first = 0; first < row_count; first += kBlockRows) {
      const std::size_t count = std::min(kBlockRows, row_count - first);
      (std::get<kIndex>(blocks).Load(in[kIndex], first, count), ...);
      std::uint64_t nulls = (std::uint64_t{0} | ... | in[kIndex].NullsOfBlock(first));
      std::size_t i = 0;
      if constexpr (!kHasText && !kIsOptional) {
        if (nulls == 0 && count == kBlockRows) {
          for (; i < kBlockRows; ++i)
            results.Set(first, i, function(std::get<kIndex>(blocks)[i]...));
        }
      }
      for (; i < count; ++i) {
        if ((nulls >> i & 1) != 0) continue;
        if constexpr (kHasText) before_row();
        const Result result = function(std::get<kIndex>(blocks)[i]...);
        if constexpr (!kIsOptional) {
          results.Set(first, i, result);
        } else if (result) {
          results.Set(first, i, *result);
        } else {
          nulls |= std::uint64_t{1} << i;
        }
      }
      results.Finish(first, count, nulls);
    }
  }(std::index_sequence_for<Values...>());
}

}  // namespace forage::engine
