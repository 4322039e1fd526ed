#include <arrow/util/basic_decimal.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

// Holds a product of two decimals, or one decimal at any other's scale.
using Int256 = arrow::BasicDecimal256;
constexpr int kInt256Digits = 76;

enum class Operation { kAdd, kSubtract, kMultiply, kDivide, kRemainder, kPositiveRemainder };

template <typename Number>
Number Widened(Int128 value, int added_digits) {
  if constexpr (std::is_same_v<Number, Int128>) {
    return value * kPowersOfTen[added_digits];
  } else {
    return Int256(arrow::BasicDecimal128(static_cast<std::int64_t>(value >> 64),
                                         static_cast<std::uint64_t>(value)))
        .IncreaseScaleBy(added_digits);
  }
}

[[gnu::always_inline]] inline std::optional<Int128> Narrowed(Int128 value, int scale,
                                                             const HiveType& type) {
  return scale == type.scale ? IfFits(value, type.precision) : Rescale(value, scale, type);
}

std::optional<Int128> Narrowed(Int256 value, int scale, const HiveType& type) {
  value = value.ReduceScaleBy(scale - type.scale, /*round=*/true);
  if (!value.FitsInPrecision(type.precision)) return std::nullopt;
  return LoadUnaligned<Int128>(value.native_endian_bytes());
}

Int256 Quotient(const Int256& a, const Int256& b) { return a / b; }
using engine::Quotient;

template <typename Number>
Number RemainderOf(const Number& a, const Number& b) {
  return a + -(Quotient(a, b) * b);
}

template <typename Number>
Number QuotientHalfUp(const Number& a, const Number& b) {
  const Number zero(0);
  const Number quotient = Quotient(a, b);
  const Number rest = a + -(quotient * b);
  const Number rest_size = rest < zero ? -rest : rest;
  if (rest_size < (b < zero ? -b : b) + -rest_size) return quotient;
  return quotient + Number((a < zero) == (b < zero) ? 1 : -1);
}

// Both operands are brought to `scale` by adding digits, except to multiply and divide.
struct DecimalPlan {
  DecimalPlan(Operation operation, const HiveType& left, const HiveType& right,
              const HiveType& type)
      : scale(std::max(left.scale, right.scale)),
        left_added(scale - left.scale),
        right_added(scale - right.scale) {
    if (operation == Operation::kMultiply) {
      scale = left.scale + right.scale;
      left_added = right_added = 0;
    } else if (operation == Operation::kDivide) {
      scale = type.scale;
      left_added = type.scale - left.scale + right.scale;
      right_added = 0;
    }
  }

  int scale;
  int left_added;
  int right_added;
};

template <Operation kOperation, typename Number>
[[gnu::always_inline]] inline std::optional<Int128> DecimalResult(Int128 left, Int128 right,
                                                                  const DecimalPlan& plan,
                                                                  const HiveType& type) {
  const auto a = Widened<Number>(left, plan.left_added);
  const auto b = Widened<Number>(right, plan.right_added);
  if constexpr (kOperation == Operation::kAdd) return Narrowed(a + b, plan.scale, type);
  if constexpr (kOperation == Operation::kSubtract) return Narrowed(a + -b, plan.scale, type);
  if constexpr (kOperation == Operation::kMultiply) return Narrowed(a * b, plan.scale, type);
  if (right == 0) return std::nullopt;
  if (kOperation == Operation::kDivide) return Narrowed(QuotientHalfUp(a, b), plan.scale, type);
  if (kOperation == Operation::kRemainder) return Narrowed(RemainderOf(a, b), plan.scale, type);
  return Narrowed(RemainderOf<Number>(RemainderOf(a, b) + b, b), plan.scale, type);
}

template <Operation kOperation>
[[gnu::noinline]] std::optional<Int128> LongDecimalResult(Int128 left, Int128 right,
                                                          const DecimalPlan& plan,
                                                          const HiveType& type) {
  // A larger dividend gives a quotient of over 38 digits.
  const int room = std::min(kInt256Digits - plan.left_added, kDecimalPrecisionMax);
  if (!IfFits(left, std::max(room, 0))) return std::nullopt;
  return DecimalResult<kOperation, Int256>(left, right, plan, type);
}

template <Operation kOperation>
void DecimalArithmetic(KernelCall& call) {
  const HiveType& type = call.out.type();
  const DecimalPlan plan(kOperation, call.in[0].type(), call.in[1].type(), type);
  // A sum or a product of 64-bit operands with nothing to round is the usual case.
  if constexpr (kOperation <= Operation::kMultiply) {
    if (call.in[0].width_bytes() <= 8 && call.in[1].width_bytes() <= 8 &&
        plan.scale == type.scale) {
      const auto left_unit = static_cast<std::int64_t>(kPowersOfTen[plan.left_added]);
      const auto right_unit = static_cast<std::int64_t>(kPowersOfTen[plan.right_added]) *
                              (kOperation == Operation::kSubtract ? -1 : 1);
      return MapRows(call, [=, precision = type.precision](std::int64_t a, std::int64_t b) {
        if constexpr (kOperation == Operation::kMultiply) return IfFits(Int128{a} * b, precision);
        return IfFits(Int128{a} * left_unit + Int128{b} * right_unit, precision);
      });
    }
  }
  // Operands of so many digits cannot overflow 128 bits, and nearly all are that short.
  const int digits = kOperation == Operation::kMultiply ? 19 : 37;
  const Int128 left_limit = kPowersOfTen[std::max(digits - plan.left_added, 0)] - 1;
  const Int128 right_limit = kPowersOfTen[std::max(digits - plan.right_added, 0)] - 1;
  const bool may_be_short = plan.left_added < digits && plan.right_added < digits;
  MapRows(call, [&](Int128 a, Int128 b) {
    return may_be_short && IsWithin(a, left_limit) && IsWithin(b, right_limit)
               ? DecimalResult<kOperation, Int128>(a, b, plan, type)
               : LongDecimalResult<kOperation>(a, b, plan, type);
  });
}

// Unsigned numbers wrap, as Hive's integers do.
template <Operation kOperation, typename Unsigned>
void WrappingArithmetic(KernelCall& call) {
  MapRows(call, [](Unsigned a, Unsigned b) {
    if constexpr (kOperation == Operation::kMultiply) return a * b;
    return kOperation == Operation::kAdd ? a + b : a - b;
  });
}

template <Operation kOperation>
void RingArithmetic(KernelCall& call) {
  if (call.out.kind() == TypeKind::kDecimal) return DecimalArithmetic<kOperation>(call);
  if (call.out.width_bytes() > 8) return WrappingArithmetic<kOperation, UInt128>(call);
  WrappingArithmetic<kOperation, std::uint64_t>(call);
}

void Divide(KernelCall& call) {
  if (call.out.kind() == TypeKind::kDecimal) return DecimalArithmetic<Operation::kDivide>(call);
  MapRows(call, [](double a, double b) { return b == 0 ? std::nullopt : std::optional(a / b); });
}

template <Operation kOperation>
void Remainder(KernelCall& call) {
  constexpr bool kIsPositive = kOperation == Operation::kPositiveRemainder;
  if (call.out.kind() == TypeKind::kDecimal) return DecimalArithmetic<kOperation>(call);
  if (call.out.type().IsFloating()) {
    return MapRows(call, [](double a, double b) -> std::optional<double> {
      if (b == 0) return std::nullopt;
      return kIsPositive ? std::fmod(std::fmod(a, b) + b, b) : std::fmod(a, b);
    });
  }
  const bool is_bigint = call.out.kind() == TypeKind::kBigInt;
  MapRows(call, [&](std::int64_t a, std::int64_t b) -> std::optional<std::int64_t> {
    if (b == 0) return std::nullopt;
    if (b == -1) return 0;
    if (!kIsPositive) return a % b;
    const Int128 sum = Int128{a % b} + b;  // It wraps in Hive, and buckets must stay the same.
    return (is_bigint ? static_cast<std::int64_t>(sum) : static_cast<std::int32_t>(sum)) % b;
  });
}

void DivideWhole(KernelCall& call) {
  MapRows(call, [](std::int64_t a, std::int64_t b) -> std::optional<Int128> {
    if (b == 0) return std::nullopt;
    return b == -1 ? -Int128{a} : a / b;
  });
}

template <bool kOnlyWhenNegative>
void FlipSign(KernelCall& call) {
  if (call.out.type().IsFloating()) {
    return MapRows(call, [](double value) { return kOnlyWhenNegative ? std::abs(value) : -value; });
  }
  MapRows(call, [](Int128 value) { return kOnlyWhenNegative && value > 0 ? value : -value; });
}

template <typename Combine>
void CombineBits(KernelCall& call) {
  MapRows(call, [](std::int64_t a, std::int64_t b) { return Combine()(a, b); });
}

// Java takes the distance modulo the width.
template <typename Shift>
void ShiftBits(KernelCall& call, Shift shift) {
  const int bits = static_cast<int>(call.out.width_bytes()) * 8;
  MapRows(call,
          [&](Int128 value, int distance) { return shift(value, distance & (bits - 1), bits); });
}

int DecimalOrder(const KernelCall& call, Row row) {
  const int scale = std::max(call.in[0].type().scale, call.in[1].type().scale);
  const auto a = Widened<Int256>(call.in[0].Wide(row), scale - call.in[0].type().scale);
  const auto b = Widened<Int256>(call.in[1].Wide(row), scale - call.in[1].type().scale);
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

void OrderDecimals(KernelCall& call) {
  SetRows(call, 2, [&](Row row) { call.out.SetInteger(row, DecimalOrder(call, row)); });
}

void OrderDecimalsWithNulls(KernelCall& call) {
  for (const Row row : call.Rows()) {
    const int left_nulls = call.in[0].IsNull(row) ? 1 : 0;
    const int right_nulls = call.in[1].IsNull(row) ? 1 : 0;
    call.out.SetInteger(
        row, left_nulls + right_nulls > 0 ? right_nulls - left_nulls : DecimalOrder(call, row));
  }
}

constexpr auto kArithmeticKernels = std::to_array<Kernel>({
    {"+", RingArithmetic<Operation::kAdd>},
    {"-", RingArithmetic<Operation::kSubtract>},
    {"*", RingArithmetic<Operation::kMultiply>},
    {"/", Divide},
    {"%", Remainder<Operation::kRemainder>},
    {"pmod", Remainder<Operation::kPositiveRemainder>},
    {"div", DivideWhole},
    {"negate", FlipSign<false>},
    {"abs", FlipSign<true>},
    {"&", CombineBits<std::bit_and<>>},
    {"|", CombineBits<std::bit_or<>>},
    {"^", CombineBits<std::bit_xor<>>},
    {"shiftleft",
     [](KernelCall& call) {
       ShiftBits(call, [](Int128 value, int by, int) { return value << by; });
     }},
    {"shiftright",
     [](KernelCall& call) {
       ShiftBits(call, [](Int128 value, int by, int) { return value >> by; });
     }},
    {"shiftrightunsigned",
     [](KernelCall& call) {
       ShiftBits(call, [](Int128 value, int by, int bits) {
         return (value & ((Int128{1} << bits) - 1)) >> by;
       });
     }},
    {"order", OrderDecimals},
    {"order_with_nulls", OrderDecimalsWithNulls},
});

}  // namespace

std::span<const Kernel> ArithmeticKernels() { return kArithmeticKernels; }

}  // namespace forage::engine
